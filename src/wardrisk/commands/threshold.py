"""`threshold`: change the risk at which a patient is high risk, as a new version of the champion."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from wardrisk.commands.overrides import parsed, study_name, take_options
from wardrisk.errors import InputError
from wardrisk.outputs import Outputs
from wardrisk.pipeline.versions import data_hashes
from wardrisk.pipeline.workspace import workspace_lock
from wardrisk.terminal import console

if TYPE_CHECKING:
    import pandas as pd

    from wardrisk.ward.stored import StoredModel


@dataclass
class Options:
    alerts_a_day: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    risk: float | None = None

    def __post_init__(self) -> None:
        if (self.alerts_a_day is None) == (self.risk is None):
            raise InputError("Give either a workload, as in alerts_a_day=3, or a risk, as in risk=0.05.")
        if self.risk is not None and not 0 < self.risk < 1:
            raise InputError(f"risk is {self.risk:g}. Write it as a share between 0 and 1: 5% is risk=0.05.")


def main(arguments: list[str]) -> None:
    given = parsed(arguments)
    options = take_options(Options, given, "study")
    outputs = Outputs(study_name(given))

    from wardrisk.report.formats import short_percent
    from wardrisk.tracking.registry import Registry
    from wardrisk.tracking.ward_runs import log_threshold
    from wardrisk.ward.stored import ChosenThreshold
    from wardrisk.ward.thresholds import validated_predictions, with_threshold

    with workspace_lock():
        registry = Registry(outputs)
        champion = registry.version()
        stored = registry.load_usable(champion.run_id)
        chosen = ChosenThreshold(options.alerts_a_day, options.risk)
        if chosen == stored.facts.chosen_threshold:
            console.print(f"{outputs.study}: version {champion.number} already has this threshold. Nothing changed.")
            return

        predictions = validated_predictions(stored.facts, outputs, data_hashes(outputs, trained=True))
        changed = with_threshold(stored, chosen, predictions)
        version = registry.register(log_threshold(registry, champion.run_id, changed), changed)
        reason = f"It gives the same risks as version {champion.number}. Only the threshold differs."
        registry.set_champion(version, champion, {"gate": reason})

    new, old = short_percent(changed.model.threshold), short_percent(stored.model.threshold)
    console.print(
        f"{outputs.study}: version {version.number} is now the champion. A risk of {new} or more is high, "
        f"in place of {old}."
    )
    if {"sensitivity", "alert_rate"} <= changed.facts.metrics.keys():
        metrics = changed.facts.metrics
        console.print(
            f"In validation it flags {metrics['alert_rate']:.1%} of stays and catches {metrics['sensitivity']:.0%} of "
            "the cases."
        )
    if predictions is not None and (a_day := validated_alerts_a_day(changed, predictions)):
        console.print(f"Alerts a day among the validation stays: {a_day}.")
    console.print(f"To go back: wardrisk promote study={outputs.study} version={champion.number}")


def validated_alerts_a_day(stored: "StoredModel", predictions: "pd.DataFrame") -> str | None:
    """Days can be counted only under a split by time, where validation holds all of each day's patients."""
    from wardrisk.report.mornings import Mornings
    from wardrisk.training.validation import Validation

    mornings = Mornings.of(Validation(predictions, seed=0)) if stored.facts.split.by == "time" else None
    return mornings.a_day(predictions.risk.to_numpy() >= stored.model.threshold) if mornings else None
