"""A study's report."""

from wardrisk.files import read_json
from wardrisk.outputs import Outputs
from wardrisk.report.blocks import Section, Table
from wardrisk.report.formats import decimal
from wardrisk.report.page import write_page
from wardrisk.settings.settings import Settings


def write_report(outputs: Outputs, settings: Settings, external: str | None = None) -> None:
    rows = [[name, decimal(found["auroc"])] for name, found in read_json(outputs.metrics).items()]
    sections = [Section("discrimination", "Discrimination", [Table("auroc", "AUROC", ["Model", "AUROC"], rows)])]
    write_page(outputs.report, outputs.figures, settings.study.title, external or settings.study.name, sections)
