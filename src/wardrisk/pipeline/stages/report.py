"""Write the report, and the points that `dvc plots` draws."""

from wardrisk.outputs import Outputs
from wardrisk.pipeline.plots import write_plots
from wardrisk.report.study import write_report
from wardrisk.settings.settings import Settings


def run(outputs: Outputs, settings: Settings) -> None:
    results = write_report(outputs, settings)
    write_plots(outputs, {model.name: model.judged for model in results.models if results.enough_cases})
