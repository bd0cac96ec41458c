"""`run`, and `prepare`, `tune`, `train` and `report`, which stop at their stage."""

from dataclasses import dataclass

from wardrisk.commands.compose import compose_settings
from wardrisk.commands.overrides import Overrides, as_lines, in_force, parsed, swept, take_options
from wardrisk.commands.printing import show_cohort, show_results
from wardrisk.outputs import Outputs
from wardrisk.pipeline.workspace import holding
from wardrisk.settings.settings import Settings
from wardrisk.terminal import console

LAST_STAGE = {"prepare": "features", "tune": "tune", "train": "train", "report": "report", "run": "report"}
SWEEP = ("--multirun", "-m")


@dataclass
class Options:
    reset: bool = False


def main(arguments: list[str], command: str) -> None:
    given = parsed([argument for argument in arguments if argument not in SWEEP])
    options = take_options(Options, given)
    jobs = [in_force(job, options.reset) for job in (swept(given) if set(SWEEP) & set(arguments) else [given])]
    composed = [compose_settings(*job) for job in jobs]  # so that a mistake in any job stops all before they start
    stage = LAST_STAGE[command]
    with holding():
        for (_, overrides), settings in zip(jobs, composed, strict=True):
            outputs = run_study(settings, overrides, stage)
            show_cohort(outputs, settings, rules=stage == "features")
            if stage in ("train", "report"):
                show_results([outputs])
            if stage == "report":
                console.print(f"Open {outputs.report}, or compare the runs with `make ui`.")


def run_study(settings: Settings, overrides: Overrides, stage: str) -> Outputs:
    """Bring a study's outputs and runs up to date. The caller holds the workspace."""
    from wardrisk.pipeline.runner import reproduce

    outputs = Outputs(settings.study.name)
    console.print(f"{outputs.study}: {' '.join(as_lines(overrides))}", style="bold")
    if not reproduce(outputs, as_lines(overrides), stage):
        console.print(f"{outputs.study}: up to date, nothing was run again")
    if stage != "features":
        from wardrisk.pipeline.stages import track

        track.run(outputs, settings, until=stage)
    return outputs
