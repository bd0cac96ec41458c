"""`threshold`: change the risk at which a patient is high risk, as a new version of the champion."""

import getpass
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated

from pydantic import Field

from wardrisk.commands.overrides import parsed, study_name, take_options
from wardrisk.errors import InputError
from wardrisk.outputs import Outputs
from wardrisk.pipeline.versions import data_hashes
from wardrisk.pipeline.workspace import holding
from wardrisk.terminal import console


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
    from wardrisk.ward.thresholds import threshold_for_workload, validated_predictions, with_threshold

    with holding():
        registry = Registry(outputs)
        champion = registry.version()
        stored = registry.load_usable(champion.run_id)
        if options.alerts_a_day:
            threshold = threshold_for_workload(stored.facts, options.alerts_a_day)
            basis = f"It was set to give about {options.alerts_a_day:g} alerts a day among the training stays."
        else:
            threshold, basis = float(options.risk or 0), "It was chosen as a risk."
        if threshold == stored.model.threshold:
            console.print(f"{outputs.study}: version {champion.number} already has this threshold. Nothing changed.")
            return

        predictions = validated_predictions(stored.facts, outputs, data_hashes(outputs, trained=True))
        changed = with_threshold(stored, threshold, basis, predictions)
        version = registry.register(log_threshold(registry, champion.run_id, changed), changed)
        record = {
            "promoted_at": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
            "promoted_by": getpass.getuser(),
            "replaced_version": str(champion.number),
            "gate": f"It gives the same risks as version {champion.number}. Only the threshold differs.",
        }
        registry.set_champion(version, record)

    console.print(
        f"{outputs.study}: version {version.number} is now the champion. A risk of {short_percent(threshold)} or more "
        f"is high, in place of {short_percent(stored.model.threshold)}."
    )
    if {"sensitivity", "alert_rate"} <= changed.facts.metrics.keys():
        metrics = changed.facts.metrics
        console.print(
            f"In validation it flags {metrics['alert_rate']:.1%} of stays and catches {metrics['sensitivity']:.0%} of "
            "the cases."
        )
    console.print(f"To go back: wardrisk promote study={outputs.study} version={champion.number}")
