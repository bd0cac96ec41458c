"""`demo`: both studies on the synthetic hospital, from records to a ward list."""

from wardrisk.commands import promote, score
from wardrisk.commands.jobs import in_force, job_for
from wardrisk.commands.overrides import parsed
from wardrisk.commands.printing import show_results
from wardrisk.commands.run import run_study
from wardrisk.errors import InputError, Refused
from wardrisk.outputs import Outputs
from wardrisk.pipeline.params import saved_studies
from wardrisk.pipeline.workspace import holding
from wardrisk.sources.schema import read_provenance
from wardrisk.terminal import console

STUDIES = ("cdiff", "pressure_ulcer")


def main(arguments: list[str]) -> None:
    given = parsed(arguments)
    if fixed := given.keys() & {"study", "study.name", "source"}:
        raise InputError(f"The demo chooses its own {min(fixed)}. Use `wardrisk run` for others.")
    with holding():
        names = {study: _free_name(study) for study in STUDIES}
        jobs = [
            job_for(given | {"study": study, "study.name": name}, reset=name not in saved_studies())
            for study, name in names.items()
        ]
        studies = [run_study(job, "report") for job in jobs]
        lists = [path for outputs in studies for path in _promote_and_score(outputs)]

    show_results(studies)
    console.print("These figures are from a SYNTHETIC hospital, and say nothing about real patients. Open next:")
    for path, about in [*((outputs.report, "the report") for outputs in studies), *lists]:
        console.print(f"  {path!s:<45} {about}")
    console.print(f"  {'make ui':<45} every run, and the registry")


def _free_name(study: str) -> str:
    """The study's own name, unless that belongs to a study of other records."""
    from wardrisk.tracking.registry import Registry

    for name in (study, f"{study}_demo"):
        outputs = Outputs(name)
        champion = Registry(outputs).champion()
        if (
            in_force({"study": name})[1].get("source", "simulator") == "simulator"
            and (not outputs.tables.exists() or read_provenance(outputs.tables).synthetic)
            and (not champion or champion.synthetic)
        ):
            return name
    raise InputError(f"Both {study} and {study}_demo are studies of real records. Run the demo in a new workspace.")


def _promote_and_score(outputs: Outputs) -> list[tuple[object, str]]:
    try:
        promote.promote(outputs, promote.Options())
    except Refused as refusal:
        console.print(str(refusal), style="yellow")
        return []
    return [(score.score({"study": outputs.study}, score.Options()), "a ward list")]
