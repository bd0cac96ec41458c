"""What tuning and training leave for the report and the tracker. No patient appears in it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class Trial:
    parameters: dict[str, float]
    metrics: dict[str, float]  # cross-validated on training rows, never on validation rows


@dataclass
class Robustness:
    """How often the parts of a network recur in those learned on bootstrap samples of its training rows."""

    samples: int
    markov_blanket: list[str]  # of the network learned on all training rows
    arcs: list[tuple[str, str, float]]  # that network's parents and children, with the share of samples that agree
    blanket_frequency: dict[str, float]


@dataclass
class Reference:
    """The latest training stays at their first prediction, which monitoring compares new ones with."""

    stays: int
    levels: list[int] = field(repr=False)  # stays with each level of each variable, in the model's order
    groups: dict[str, int]  # stays with any variable of each group that matters, such as `lab`
    risk_edges: list[float]  # near the deciles
    risk_counts: list[int]
    alerts: int
    checksums: list[int] = field(repr=False)  # of every name in training, to tell new ones by without storing any


@dataclass
class FitSummary:
    title: str
    parameters: dict[str, float]  # those that tuning chose
    variables: int
    cv_log_loss: float
    cv_auroc: float
    threshold: float
    calibration: tuple[float, float]
    stored: bool  # as data, so that it can be promoted
    robustness: Robustness | None
    reference: Reference | None  # of a stored model
    patients: list[int] = field(repr=False)  # with each level of each variable, in order; 1 to 10 are given as 10

    @property
    def metrics(self) -> dict[str, float]:
        """The figures that stand beside the validation metrics."""
        return {key: getattr(self, key) for key in ("threshold", "cv_log_loss", "cv_auroc", "variables")}


@dataclass
class Training:
    stays: int
    cases: int
    ended: str  # the midnight by which every training stay had ended
    last_period: int | None  # where the dates are not true
    models: dict[str, FitSummary]

    @classmethod
    def of(cls, cohort: "pd.DataFrame", models: dict[str, FitSummary]) -> Self:
        stays = cohort.groupby("admission_id")[["outcome", "discharge_time", "period"]].max()
        ended = stays.discharge_time.max().ceil("D").isoformat()
        last_period = int(stays.period.max()) if stays.period.notna().any() else None
        return cls(len(stays), int(stays.outcome.sum()), ended, last_period, models)

    @property
    def best(self) -> str:
        """The model to prefer: by cross-validated log loss, among those that can be promoted if any can."""
        return min(self.models, key=lambda name: (not self.models[name].stored, self.models[name].cv_log_loss))


def best_parameters(trials: list[Trial]) -> dict[str, float]:
    return min(trials, key=lambda trial: trial.metrics["cv_log_loss"]).parameters if trials else {}
