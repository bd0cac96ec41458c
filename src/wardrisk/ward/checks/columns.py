"""Columns that have gone empty while their rows still arrive."""

from collections.abc import Iterable

import pandas as pd

from wardrisk.database import Connection
from wardrisk.features.overview import TableProfile
from wardrisk.features.table_profiles import CLOCK_TIME
from wardrisk.ward.checks.fault import LEAST_STAYS, RARE, Fault, odd_runs

ICU_FLAGS = """
    SELECT admission_id, unit, icu, start_time AS time FROM locations
    WHERE admission_id IN (SELECT admission_id FROM census)
"""


def empty_columns(db: Connection, table: str, records: str, usual: TableProfile, columns: Iterable[str]) -> list[Fault]:
    """Find the stays with rows in which a column is empty, where that is rare or has become the rule."""
    hours, faults = db.sql("FROM checked_hours ORDER BY time, admission_id").df(), []
    for column in [column for column in (*columns, CLOCK_TIME) if usual.filled.get(column, 0) > RARE]:
        empty, chance = ~hours[column], 1 - usual.filled[column]
        marked = empty & (chance < RARE and table == "admissions")
        # The square root raises the chance, to allow for the hours of the day at which the column is often empty.
        for run in odd_runs(empty, chance**0.5, 1 - 0.01 * (1 - chance**0.5)):
            if hours.admission_id.iloc[run].nunique() >= LEAST_STAYS:
                marked.iloc[run] = empty.iloc[run]
        if column != CLOCK_TIME:
            words = f"The {column.replace('_', ' ')} column is empty in the {records}"
            faults.append(Fault(table, words, hours.loc[marked, ["admission_id", "time"]]))
        elif marked.any():
            faults.append(Fault(table, f"The {records} have lost their times of day, so the latest are not counted"))
    return faults


def wrong_icu_flags(db: Connection, usual: TableProfile, census: pd.DataFrame, decide_the_list: bool) -> list[Fault]:
    """Find the patients who have been in a unit whose ICU flag is not what it was in training.

    Where the flags decide who is scored, the list stops if they are wrong for most of the ICU's patients.
    """
    beds = db.sql(ICU_FLAGS).df()
    was_icu = beds.unit.map(usual.is_icu)
    faults = [
        Fault(
            "locations",
            f"The bed records {'now' if icu else 'no longer'} say that {unit} is an ICU",
            rows[["admission_id", "time"]],
        )
        for (unit, icu), rows in beds[was_icu.notna() & (was_icu != beds.icu)].groupby(["unit", "icu"])
    ]
    unflagged = census.unit.map(usual.is_icu).eq(True) & ~census.in_icu
    if decide_the_list and unflagged.sum() > max(census.in_icu.sum(), 2):
        faults.append(Fault("locations", "Most beds in the ICUs are no longer flagged as ICU beds", refuses=True))
    return faults
