"""`promote`: move the alias `champion`, if the challenger passes the gate."""

import getpass
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from wardrisk.commands.overrides import parsed, study_name, take_options
from wardrisk.errors import InputError, Refused
from wardrisk.files import read_typed
from wardrisk.outputs import Outputs
from wardrisk.pipeline.sweeps import last_jobs
from wardrisk.pipeline.versions import data_hashes
from wardrisk.pipeline.workspace import holding
from wardrisk.terminal import console
from wardrisk.training.summary import Training

if TYPE_CHECKING:
    from wardrisk.tracking.registry import Registry


@dataclass
class Options:
    model: str | None = None
    run: str | None = None
    version: int | None = None
    force: bool = False

    def __post_init__(self) -> None:
        if sum(choice is not None for choice in (self.model, self.run, self.version)) > 1:
            raise InputError("Give one of model=, run= and version=, not several.")


def main(arguments: list[str]) -> None:
    given = parsed(arguments)
    options = take_options(Options, given, "study")
    outputs = Outputs(study_name(given))
    with holding():
        promote(outputs, options)


def promote(outputs: Outputs, options: Options) -> None:
    from wardrisk.tracking.registry import Registry
    from wardrisk.ward.gate import judge_challenger, judge_version

    registry = Registry(outputs)
    version = None if options.version is None else registry.version(options.version)
    run_id = version.run_id if version else options.run or _trained_run(registry, outputs, options.model)
    challenger, champion = registry.load_usable(run_id), registry.champion()
    name = f"{outputs.study}: {challenger.facts.name}"
    if champion and champion.run_id == run_id and (not version or version.number == champion.number):
        console.print(f"{name} is already the champion, as version {champion.number}. Nothing changed.")
        return

    rival = registry.load(champion.run_id) if champion else None
    rival = None if rival and rival.facts.study.unusable_because else rival  # made champion in the UI
    if version:
        verdict = judge_version(challenger.facts, rival.facts if rival else None, version.was_champion)
    else:
        verdict = judge_challenger(challenger, rival, outputs, data_hashes(outputs).get("split"))
    for finding in verdict.findings:
        console.print(f"  {finding}")
    objections = "".join(f"\n  {objection}" for objection in verdict.objections)
    if objections and not options.force:
        raise Refused(f"{name} was not promoted:{objections}\nforce=true overrides this, on the record.")

    version = version or registry.register(run_id, challenger)
    record = {
        "promoted_at": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "promoted_by": getpass.getuser(),
        "replaced_version": str(champion.number) if champion else "none",
        "rollback" if version.was_champion and options.version else "gate": " ".join(
            verdict.findings + verdict.objections
        ),
    }
    registry.set_champion(version, record | ({"forced": "true"} if objections else {}))
    forced = f" It was forced, against:{objections}" if objections else ""
    console.print(f"{name} is now the champion, as version {version.number}.{forced}")


def _trained_run(registry: "Registry", outputs: Outputs, model: str | None) -> str:
    """Find the run of the named model, or of the best by cross-validation, among those last trained here.

    After a sweep every job takes part that had the same rows as the last, since losses on other rows do not compare.
    """
    jobs = last_jobs(outputs)
    rivals = [job for job in jobs if job.rows == jobs[-1].rows]
    training = read_typed(outputs.training, Training)
    runs = {job.fingerprint: registry.store.finished("model", job.fingerprint) for job in rivals}
    if model and model not in training.models and not any(model in found for found in runs.values()):
        raise InputError(f"Study {outputs.study} has no model {model!r}. Choose from: {', '.join(training.models)}.")
    named = [(job, runs[job.fingerprint].get(model or job.best or "")) for job in rivals]
    candidates = [(job, run) for job, run in named if run]
    if not candidates:
        raise Refused(
            f"The last run of {outputs.study} did not finish. Run `wardrisk run study={outputs.study}` first."
            if model or any(job.best for job in rivals)
            else f"Study {outputs.study} has only models that are for comparison, and cannot be promoted."
        )
    job, run = min(candidates, key=lambda candidate: candidate[1].data.metrics["cv_log_loss"])
    if len(jobs) > 1:
        others = f" The other {len(jobs) - len(rivals)} had other rows than the last job." * (len(rivals) < len(jobs))
        words = " ".join(job.words)
        console.print(f"The best by cross-validation of {len(rivals)} job(s) in the sweep is: {words}.{others}")
    return run.info.run_id
