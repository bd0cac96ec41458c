"""A ward list as a file: CSV or Parquet for other systems, or the page."""

from pathlib import Path

from wardrisk.files import replacing, write_parquet, write_text
from wardrisk.report.exports import escape_formula
from wardrisk.ward.list_page import list_page
from wardrisk.ward.stored import StoredModel
from wardrisk.ward.ward_list import WardList

TEXT = ["admission_id", "patient_id", "unit", "bed", "reasons", "status", "warning"]


def write_list(ward_list: WardList, stored: StoredModel, out: Path, timezone: str | None = None) -> None:
    if out.suffix.lower() == ".html":
        write_text(out, list_page(ward_list, stored, timezone))
    elif out.suffix.lower() == ".parquet":
        write_parquet(out, ward_list.table())
    else:
        table = ward_list.table()
        safe = table.assign(**{column: table[column].map(escape_formula, na_action="ignore") for column in TEXT})
        with replacing(out) as scratch:
            safe.to_csv(scratch, index=False, date_format="%Y-%m-%d %H:%M:%S")
