"""A stored model's view of a set of cleaned tables: its own definition, vocabulary and features."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import pandas as pd

from wardrisk.cohort.eligibility import add_index_rows
from wardrisk.database import Connection, connect, literal
from wardrisk.errors import Refused
from wardrisk.features.extract import Extraction
from wardrisk.features.matrix import KEY
from wardrisk.settings.simulator import Simulator
from wardrisk.settings.source import Source
from wardrisk.sources.inputs import OWN_PATIENT_ONLY
from wardrisk.sources.load import write_tables
from wardrisk.sources.schema import COLUMNS, Provenance, open_tables
from wardrisk.sources.wordings import Wordings
from wardrisk.training.rows import Rows
from wardrisk.ward.stored import StoredModel

SPANS = {"admissions": ("admit_time", "discharge_time"), "locations": ("start_time", "end_time")}


@contextmanager
def extract_for(
    stored: StoredModel,
    source: Source,
    since: datetime,
    spill: Path,
    wordings: Wordings | None = None,
    all_codes: bool = False,
) -> Iterator[tuple[Connection, Provenance]]:
    """Clean what a model needs of an extract, for the patients in hospital since a time. Nothing of it is kept.

    `all_codes` keeps every patient's diagnoses, in which monitoring looks for gaps.
    """
    shutil.rmtree(spill, ignore_errors=True)
    try:
        given = None
        if isinstance(source, Simulator):
            from wardrisk.simulator.hospital import simulate

            given = simulate(source).tables
        wanted = {*stored.tables, "locations", "diagnoses"}  # beds are on every list, and codes can exclude a stay
        shortened = OWN_PATIENT_ONLY if all_codes else (*OWN_PATIENT_ONLY, "diagnoses")
        write_tables(
            source,
            spill / "tables",
            tables=wanted,
            patients_since=since,
            shortened=shortened,
            given=given,
            wordings=wordings,
            live=True,
        )
        with connect(spill) as db:
            provenance = open_tables(db, spill / "tables")
            require_suitable(stored, provenance)
            if provenance.synthetic and not stored.facts.synthetic:
                raise Refused(
                    "The model learned from real records, and these are synthetic. Name the hospital's own extract, "
                    "as in source=tables source.path=DIR."
                )
            yield db, provenance
    finally:
        shutil.rmtree(spill, ignore_errors=True)


def require_suitable(stored: StoredModel, provenance: Provenance) -> None:
    if stored.facts.synthetic and not provenance.synthetic:
        raise Refused(
            "The model learned from the simulator, and these records are not synthetic. Train one on your own records."
        )
    if missing := [table for table in stored.tables if table not in provenance.tables]:
        raise Refused(
            f"The model needs the table {', '.join(missing)}, which these records lack. Without it every risk would "
            "be wrong. Restore the table, or train a model without it."
        )
    if provenance.calendar != "true" and any(group.compares_patients for group in stored.groups):
        raise Refused("The model uses colonization pressure, which these records' shifted dates cannot give.")


def rewind(db: Connection, at: datetime) -> None:
    """Hide all that became known after `at`. The unfiltered tables remain, as `<table>_ever`."""
    now = f"{literal(at)}::TIMESTAMP"
    for table in COLUMNS:
        start, end = SPANS.get(table, ("known_at", None))
        columns = f"* REPLACE (if({end} <= {now}, {end}, NULL) AS {end})" if end else "*"
        db.execute(f"ALTER VIEW {table} RENAME TO {table}_ever")
        db.execute(f"CREATE VIEW {table} AS SELECT {columns} FROM {table}_ever WHERE {start} <= {now}")


def rows_for(db: Connection, provenance: Provenance, stored: StoredModel, cohort: pd.DataFrame) -> Rows:
    """Build a model's features for some of the rows of the table `stays`, given in order of admission and time."""
    db.register("keys", cohort[KEY].astype({"admission_id": "str"}))
    add_index_rows(db, "FROM keys")
    wanted = [variable.name for variable in stored.model.variables]
    extraction = Extraction(db, stored.facts.study, stored.groups, provenance, wanted=wanted)
    return Rows(cohort.reset_index(drop=True), extraction.matrix())
