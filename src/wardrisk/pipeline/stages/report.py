"""Write the report."""

from wardrisk.outputs import Outputs
from wardrisk.report.study import write_report
from wardrisk.settings.settings import Settings


def run(outputs: Outputs, settings: Settings) -> None:
    write_report(outputs, settings)
