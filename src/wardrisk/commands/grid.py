"""`grid`: a study's factorial experiment over repeated random splits."""

from typing import TYPE_CHECKING

from rich import box
from rich.table import Table
from rich.text import Text

from wardrisk.commands.jobs import job_for
from wardrisk.commands.overrides import parsed, study_name, take_options
from wardrisk.commands.printing import show_cohort
from wardrisk.commands.run import Options, run_study
from wardrisk.grid.design import require_possible
from wardrisk.outputs import Outputs
from wardrisk.pipeline.params import saved_studies
from wardrisk.pipeline.workspace import workspace_lock
from wardrisk.settings.settings import Settings
from wardrisk.terminal import console

if TYPE_CHECKING:
    from wardrisk.grid.saved import GridResults

DEFAULT_STUDY = "pressure_ulcer_paper"


def main(arguments: list[str]) -> None:
    given = parsed(arguments)
    options = take_options(Options, given)
    if "study" not in given and ("study.name" not in given or study_name(given) not in saved_studies()):
        given = {"study": DEFAULT_STUDY} | given
    job = job_for(given, options.reset)
    settings = job.settings
    require_possible(settings)
    with workspace_lock():
        outputs = run_study(job, "features")
        show_cohort(outputs, settings, rules=False)
        results = track_grid(outputs, settings)
        run_study(job, "report")
    show_grid(results)
    console.print(f"Open {outputs.report}, or compare the runs with `make ui`.")


def track_grid(outputs: Outputs, settings: Settings) -> "GridResults":
    """Bring the grid and its runs up to date. The caller holds the workspace."""
    from wardrisk.grid.saved import read_results
    from wardrisk.pipeline.versions import lineage
    from wardrisk.tracking.grid_runs import log_grid
    from wardrisk.tracking.store import Store

    if results := read_results(outputs, settings):
        console.print(f"{outputs.study}: the grid is up to date")
    else:
        from wardrisk.grid.experiment import run_grid

        results = run_grid(outputs, settings)
    log_grid(Store(outputs.store, outputs.study), outputs, results, lineage(outputs, settings, "features"))
    return results


def show_grid(results: "GridResults") -> None:
    design = results.summary.design
    table = Table(
        "set", "model", "AUC (SD)", "sens.", "spec.", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True
    )
    for entry in [*map(results.best, design.feature_sets), *design.with_role("baseline")]:
        means = results.means.loc[entry.name]
        rates = f"{means.sensitivity:.3f}", f"{means.specificity:.3f}"
        table.add_row(entry.features, Text(entry.title), results.in_words(entry, "auroc"), *rates)
    console.print(table)
    console.print(
        f"Means over {results.summary.origin.splits} splits. Each network is its set's best of 16 by this same AUC, "
        "as in the paper, so its figures are optimistic."
    )
    for notice in design.notices:
        console.print(notice, style="yellow")
