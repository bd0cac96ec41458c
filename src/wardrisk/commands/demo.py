"""`demo`: both papers' studies on the synthetic hospital, then their daily versions and two morning lists."""

from pathlib import Path

from wardrisk.commands import promote
from wardrisk.commands.jobs import effective_overrides, job_for
from wardrisk.commands.live_source import load_champion
from wardrisk.commands.overrides import parsed
from wardrisk.commands.printing import show_results
from wardrisk.commands.run import run_study
from wardrisk.commands.score import show_list
from wardrisk.errors import InputError, Refused
from wardrisk.outputs import Outputs
from wardrisk.pipeline.params import saved_studies
from wardrisk.pipeline.workspace import workspace_lock
from wardrisk.sources.schema import read_provenance
from wardrisk.terminal import console

STUDIES = ("cdiff", "pressure_ulcer", "cdiff_daily", "pressure_ulcer_daily")


def main(arguments: list[str]) -> None:
    given = parsed(arguments)
    if fixed := given.keys() & {"study", "study.name", "source"}:
        raise InputError(f"The demo chooses its own {min(fixed)}. Use `wardrisk run` for others.")
    with workspace_lock():
        names = {study: _free_name(study) for study in STUDIES}
        jobs = [
            job_for(given | {"study": study, "study.name": name}, reset=name not in saved_studies())
            for study, name in names.items()
        ]
        studies = [run_study(job, "report") for job in jobs]
        promoted = [_promoted(outputs) for outputs in studies]
        lists = [
            _morning_list(outputs)
            for job, outputs, has_champion in zip(jobs, studies, promoted, strict=True)
            if has_champion and job.settings.study.daily
        ]

    show_results(studies)
    console.print("These figures are from a SYNTHETIC hospital, and say nothing about real patients. Open next:")
    console.print(f"  {'make ui':<45} every run, and the registry")
    for outputs in studies:
        console.print(f"  {outputs.report!s:<45} a report")
    for path in lists:
        console.print(f"  {path!s:<45} a morning list")


def _free_name(study: str) -> str:
    """Return the study's own name or, if a study of real records has that name, the same with `_demo`."""
    from wardrisk.tracking.registry import Registry

    for name in (study, f"{study}_demo"):
        outputs = Outputs(name)
        champion = Registry(outputs).champion()
        if (
            effective_overrides({"study": name})[1].get("source", "simulator") == "simulator"
            and (not outputs.tables.exists() or read_provenance(outputs.tables).synthetic)
            and (not champion or champion.synthetic)
        ):
            return name
    raise InputError(f"Both {study} and {study}_demo are studies of real records. Run the demo in a new workspace.")


def _promoted(outputs: Outputs) -> bool:
    try:
        promote.promote(outputs, promote.Options())
    except Refused as refusal:
        console.print(str(refusal), style="yellow")
        return False
    return True


def _morning_list(outputs: Outputs) -> Path:
    """Score the last two mornings, so that the second shows who is new. The study's own tables serve for both."""
    from wardrisk.cohort.index_times import latest_round
    from wardrisk.database import connect
    from wardrisk.sources.schema import open_tables
    from wardrisk.ward.extract_end import DAY
    from wardrisk.ward.list_files import write_list
    from wardrisk.ward.scoring import score_patients

    with workspace_lock(f"score-{outputs.study}"):
        champion = load_champion(outputs, {}, at=None)
        today = latest_round(champion.stored.facts.study, champion.at) or champion.at
        for at in (today - DAY, today):
            with connect(outputs.spill) as db:
                ward_list = score_patients(db, open_tables(db, outputs.tables), champion.stored, champion.history, at)
            champion.history.add_list(at, ward_list.table())
        write_list(ward_list, champion.stored, outputs.ward_list)
    show_list(outputs.study, ward_list, outputs.ward_list)
    return outputs.ward_list
