"""`run`, and `prepare`, `tune`, `train` and `report`, which stop at their stage."""

from argparse import ArgumentError, ArgumentParser, Namespace
from dataclasses import dataclass
from functools import reduce
from operator import getitem

import yaml

from wardrisk.commands.jobs import Job, job_for
from wardrisk.commands.overrides import parsed, swept, take_options
from wardrisk.commands.printing import show_cohort, show_results
from wardrisk.errors import InputError
from wardrisk.outputs import Outputs
from wardrisk.pipeline.params import nested
from wardrisk.pipeline.runner import reproduce
from wardrisk.pipeline.stages import track
from wardrisk.pipeline.sweeps import record_sweep, sweep_job
from wardrisk.pipeline.workspace import workspace_lock
from wardrisk.terminal import console

LAST_STAGE = {"prepare": "features", "tune": "tune", "train": "train", "report": "report", "run": "report"}


@dataclass
class Options:
    reset: bool = False


def main(arguments: list[str], command: str) -> None:
    run_jobs(arguments, command)


def run_jobs(arguments: list[str], command: str = "run") -> list[Outputs]:
    """Do what `wardrisk COMMAND ARGUMENTS...` does in the current workspace, and return each job's outputs."""
    flags = _flags(arguments)
    given = parsed(flags.overrides)
    reset = take_options(Options, given).reset
    # Every job is composed first, so that a mistake in any of them stops all before they start.
    jobs = [job_for(overrides, reset) for overrides in (swept(given) if flags.multirun else [given])]
    if flags.cfg:
        print("---\n".join(settings_as_yaml(job, flags.package) for job in jobs), end="")
        return []

    stage, trained = LAST_STAGE[command], []
    with workspace_lock():
        for job in jobs:
            outputs = run_study(job, stage)
            show_cohort(outputs, job.settings, rules=stage == "features")
            if stage in ("train", "report"):
                show_results([outputs])
                if flags.multirun:
                    trained.append(sweep_job(outputs, job.words))
                if flags.multirun or reset or given.keys() - {"study"}:  # a run with overrides ends an earlier sweep
                    record_sweep(outputs, trained)
            if stage == "report":
                console.print(f"Open {outputs.report}, or compare the runs with `make ui`.")
    return [Outputs(job.name) for job in jobs]


def run_study(job: Job, stage: str) -> Outputs:
    """Bring a study's outputs and MLflow runs up to date. The caller holds the workspace."""
    outputs = Outputs(job.name)
    console.print(f"{job.name}: {' '.join(job.words)}", style="bold")
    if not reproduce(outputs, job.settings, job.saved, stage):
        console.print(f"{job.name}: up to date, nothing was run again")
    if stage != "features":
        track.run(outputs, job.settings, until=stage)
    return outputs


def settings_as_yaml(job: Job, package: str | None = None) -> str:
    values = nested({("study", "name"): job.name} | job.saved.values)
    try:
        part = reduce(getitem, package.split(".") if package and package != "_global_" else [], values)
    except (KeyError, TypeError):
        raise InputError(f"--package is {package!r}. Choose from: {', '.join(values)}.") from None
    return yaml.safe_dump(part, allow_unicode=True, sort_keys=False, width=120)


def _flags(arguments: list[str]) -> Namespace:
    """Read the flags of Hydra's that apply here."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--multirun", "-m", action="store_true")
    parser.add_argument("--cfg", "-c", choices=["job"])
    parser.add_argument("--package", "-p")
    parser.add_argument("--resolve", action="store_true")  # the settings are always shown resolved
    try:
        flags, words = parser.parse_known_args(arguments)
    except ArgumentError as error:
        raise InputError(f"The {error}.") from None
    if unknown := [word for word in words if word.startswith("-")]:
        raise InputError(f"There is no flag {unknown[0].partition('=')[0]}. Use --multirun, --cfg job or --help.")
    return Namespace(**vars(flags), overrides=words)
