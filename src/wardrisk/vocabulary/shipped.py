"""The tables that come with wardrisk."""

import csv
from functools import cache
from pathlib import Path

SHIPPED = Path(__file__).parent / "data"


@cache
def shipped_rows(table: str) -> list[dict[str, str]]:
    with (SHIPPED / f"{table}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
