"""`validate`: judge a registered model on another hospital's or a later period's records, and recalibrate it there."""

from dataclasses import dataclass, replace

from wardrisk.commands.live_source import named_source, use_delays
from wardrisk.commands.overrides import parsed, take_options, validated
from wardrisk.errors import Refused
from wardrisk.outputs import Outputs
from wardrisk.pipeline.workspace import workspace_lock
from wardrisk.settings.settings import Settings
from wardrisk.terminal import console


@dataclass
class Options:
    version: int | None = None
    run: str | None = None  # a model that is not registered, such as a retrospective one
    another_hospital: bool = False  # so that its stays from the training period count too
    recalibrate: bool = False


def main(arguments: list[str]) -> None:
    given = parsed(arguments)
    options = take_options(Options, given, "study", "source")
    name, source = named_source(given)
    outputs = Outputs(f"{name}.validation")  # no study's name has a dot

    from wardrisk.commands.printing import show_cohort, show_results
    from wardrisk.pipeline.external import facts_there, validate_externally
    from wardrisk.tracking.registry import Registry
    from wardrisk.tracking.ward_runs import log_recalibration, log_validation
    from wardrisk.ward.recalibration import recalibrated

    with workspace_lock():
        registry = Registry(Outputs(name))
        version = None if options.run else registry.version(options.version)
        run_id = version.run_id if version else str(options.run)
        stored = registry.load_usable(run_id) if options.recalibrate else registry.load(run_id)
        use_delays(source, stored.facts.delays, given)
        study = replace(stored.facts.study, models=[stored.facts.name], start=None)
        settings = validated(Settings, registry.config(run_id) | {"source": source, "study": study})
        label = f"Version {version.number}" if version else "A model"
        rows, metrics, synthetic = validate_externally(stored, settings, outputs, label, options.another_hospital)
        log_validation(registry, run_id, stored, source, synthetic, outputs, metrics)
        show_cohort(outputs, settings, rules=False)
        show_results([outputs])
        console.print(f"Open {outputs.report}.")

        if options.recalibrate:
            if synthetic and not stored.facts.synthetic:
                raise Refused("A model of real records is not recalibrated on synthetic ones.")
            model = recalibrated(stored, rows, facts_there(stored, settings, outputs))
            new = registry.register(log_recalibration(registry, run_id, model, source, outputs), model)
            console.print(f"To use the recalibrated model: wardrisk promote study={name} version={new.number}")
