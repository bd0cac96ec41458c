"""What tuning and training leave for the report and the tracker. No patient appears in it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from wardrisk.errors import InputError
from wardrisk.settings.model import VARIABLES

if TYPE_CHECKING:
    import pandas as pd

Parameters = dict[str, int | float]

AS_GOOD = 0.005  # a model with fewer variables is preferred if its log loss is within this share of the best
HIDDEN_STAYS = 6  # what a hidden count is taken to be, which is the middle of its range
ALERT_SHARES = [0.0001 * 10 ** (step / 50) for step in range(201)]  # from 0.01% to all, each 4.7% above the last


@dataclass
class Trial:
    parameters: Parameters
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
    """The latest training patients at their first prediction, which monitoring compares new ones with.

    Its counts follow the rule for small counts: they are rounded, or None where they are hidden.
    """

    stays: int
    levels: list[int | None] = field(repr=False)  # stays with each level of each variable, in the model's order
    groups: dict[str, int]  # stays with any variable of each prefix that matters, such as `lab`
    risk_edges: list[float]  # near the deciles
    risk_counts: list[int]
    alerts: int | None
    names: list[str] = field(default_factory=list, repr=False)  # the features that over 10 training patients had
    threshold: float | None = None  # at which `alerts` was counted, if the model's has been changed since

    @property
    def level_counts(self) -> list[int]:
        return [HIDDEN_STAYS if stays is None else stays for stays in self.levels]

    @property
    def alert_count(self) -> int:
        return HIDDEN_STAYS if self.alerts is None else self.alerts


@dataclass
class FitSummary:
    title: str
    parameters: Parameters  # those that tuning chose
    variables: int
    cv_log_loss: float
    cv_auroc: float
    threshold: float
    calibration: tuple[float, float]
    stored: bool  # as data, so that it can be promoted
    robustness: Robustness | None
    reference: Reference | None = None  # of a stored model
    risk_quantiles: list[float] = field(default_factory=list, repr=False)  # the threshold for each of ALERT_SHARES
    rare_variables: list[str] = field(default_factory=list, repr=False)  # never to be named; only format 1 has any

    def threshold_for(self, share: float) -> float:
        """Return the threshold that flags this share of the out-of-fold training predictions."""
        import numpy as np

        if not self.risk_quantiles:
            raise InputError("This model was stored without its training risks. Train it again, or give a risk.")
        return float(np.interp(share, ALERT_SHARES, self.risk_quantiles))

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
    rows_a_day: float | None = None  # predictions in the whole hospital, where the dates are true

    @classmethod
    def of(cls, cohort: "pd.DataFrame", models: dict[str, FitSummary], rows_a_day: float | None = None) -> Self:
        stays = cohort.groupby("admission_id")[["outcome", "discharge_time", "period"]].max()
        ended = stays.discharge_time.max().ceil("D").isoformat()
        last_period = int(stays.period.max()) if stays.period.notna().any() else None
        return cls(len(stays), int(stays.outcome.sum()), ended, last_period, models, rows_a_day)

    @property
    def best(self) -> str:
        """The model to prefer: by cross-validated log loss, among those that can be promoted if any can."""
        return min(self.models, key=lambda name: (not self.models[name].stored, self.models[name].cv_log_loss))


def best_parameters(trials: list[Trial]) -> Parameters:
    """Return the parameters with the lowest log loss, among those with the fewest variables that do as well as any."""
    if not trials:
        return {}
    lowest = min(trial.metrics["cv_log_loss"] for trial in trials)
    as_good = [trial for trial in trials if trial.metrics["cv_log_loss"] <= lowest * (1 + AS_GOOD)]
    return min(as_good, key=lambda trial: (trial.parameters.get(VARIABLES, 0), trial.metrics["cv_log_loss"])).parameters
