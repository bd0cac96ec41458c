"""`promote`: move the alias `champion`, if the challenger passes the gate."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from wardrisk.commands.overrides import parsed, study_name, take_options
from wardrisk.errors import InputError, Refused
from wardrisk.files import read_typed
from wardrisk.outputs import Outputs
from wardrisk.pipeline.sweeps import last_jobs
from wardrisk.pipeline.versions import data_hashes
from wardrisk.pipeline.workspace import workspace_lock
from wardrisk.terminal import console
from wardrisk.training.summary import Training

if TYPE_CHECKING:
    from wardrisk.tracking.registry import Registry, Version
    from wardrisk.ward.gate import Verdict
    from wardrisk.ward.stored import StoredModel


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
    with workspace_lock():
        promote(outputs, options)


def promote(outputs: Outputs, options: Options) -> None:
    from wardrisk.tracking.registry import Registry
    from wardrisk.ward.gate import judge_rollback

    registry = Registry(outputs)
    version = None if options.version is None else registry.version(options.version)
    run_id = version.run_id if version else options.run or _trained_run(registry, outputs, options.model)
    challenger, champion = registry.load_usable(run_id), registry.champion()
    name = f"{outputs.study}: {challenger.facts.name}"
    if champion and champion.run_id == run_id and (not version or version.number == champion.number):
        console.print(f"{name} is already the champion, as version {champion.number}. Nothing changed.")
        return

    rival = registry.load(champion.run_id) if champion else None
    rival = None if rival and rival.facts.study.unusable_because else rival  # it was made champion in the UI
    chosen = rival.facts.chosen_threshold if rival else None
    is_its_model = champion and rival and not rival.facts.recalibrated and registry.origin(champion.run_id) == run_id
    if champion and chosen and is_its_model and not version:
        console.print(
            f"{name} is already the champion, as version {champion.number} with {chosen.setting}. Nothing changed."
        )
        return
    is_rollback = version is not None and version.was_champion
    if is_rollback:
        verdict = judge_rollback(challenger.facts, rival.facts if rival else None)
    else:
        verdict = _judged(registry, outputs, run_id, challenger, rival)
    for finding in verdict.findings:
        console.print(f"  {finding}")
    objections = "".join(f"\n  {objection}" for objection in verdict.objections)
    if objections and not options.force:
        raise Refused(f"{name} was not promoted:{objections}\nforce=true overrides this, and is recorded in its tags.")

    version = version or registry.register(run_id, challenger)
    registry.describe(version, challenger)
    about_threshold = None
    if rival and chosen and not challenger.facts.chosen_threshold:
        is_named = options.version is not None
        version, about_threshold = _with_chosen_threshold(registry, outputs, version, challenger, rival, is_named)
    reasons = {"rollback" if is_rollback else "gate": " ".join(verdict.findings + verdict.objections)}
    registry.set_champion(version, champion, reasons | ({"forced": "true"} if objections else {}))
    forced = f" It was forced, against:{objections}" if objections else ""
    console.print(f"{name} is now the champion, as version {version.number}.{forced}")
    if about_threshold:
        console.print(about_threshold)


def _with_chosen_threshold(
    registry: "Registry",
    outputs: Outputs,
    version: "Version",
    challenger: "StoredModel",
    rival: "StoredModel",
    is_named: bool,
) -> tuple["Version", str]:
    """Pass on the workload or risk that a user chose for the champion. Return the version to use, and what to say.

    It is not passed on if the user has since asked for something else: a version by number, or another alert rate.
    """
    from wardrisk.report.formats import short_percent
    from wardrisk.tracking.ward_runs import log_threshold
    from wardrisk.ward.thresholds import validated_predictions, with_threshold

    chosen, facts = rival.facts.chosen_threshold, challenger.facts
    assert chosen
    cannot_count_days = chosen.alerts_a_day and chosen.alerts_a_day >= (facts.training.rows_a_day or 0)
    if is_named or cannot_count_days or facts.study.alert_rate != rival.facts.study.alert_rate:
        return version, (
            f"Your {chosen.setting} no longer applies. A risk of {short_percent(challenger.model.threshold)} or more "
            f"is now high, which comes from study.alert_rate. To change that, run `wardrisk threshold "
            f"study={outputs.study}` with a workload or a risk."
        )
    predictions = validated_predictions(facts, outputs, data_hashes(outputs, trained=True))
    changed = with_threshold(challenger, chosen, predictions)
    return registry.register(log_threshold(registry, version.run_id, changed), changed), (
        f"It keeps your {chosen.setting}, so a risk of {short_percent(changed.model.threshold)} or more is high. "
        f"For the threshold of study.alert_rate: wardrisk promote study={outputs.study} version={version.number}"
    )


def _judged(
    registry: "Registry", outputs: Outputs, run_id: str, challenger: "StoredModel", rival: "StoredModel | None"
) -> "Verdict":
    """Judge a model the same way however it was named. An adjusted model also needs its original to pass."""
    from wardrisk.ward.gate import Verdict, judge_adjustment, judge_challenger

    split, origin = data_hashes(outputs).get("split"), registry.origin(run_id)
    if origin == run_id:
        return judge_challenger(challenger, rival, outputs, split)
    verdict = judge_adjustment(challenger.facts, rival.facts if rival else None)
    champions = [version for version in registry.versions().values() if version.was_champion] + [registry.champion()]
    if rival is None or any(version and registry.origin(version.run_id) == origin for version in champions):
        return verdict
    original = judge_challenger(registry.load(origin), rival, outputs, split, ranking_only=True)
    objections = list(dict.fromkeys(verdict.objections + original.objections))
    return Verdict(objections, verdict.findings + original.findings)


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
