"""Stays that lack the rows which such stays usually have, as when a file was cut short or a patient has left."""

from datetime import datetime

import numpy as np
import pandas as pd
from scipy.special import pdtrc

from wardrisk.database import Connection
from wardrisk.features.overview import TableProfile
from wardrisk.features.table_profiles import HOURS, waits
from wardrisk.ward.checks.fault import BEYOND_CHANCE, RARE, Fault, day, odd_runs

# A file is usually sorted by one of these, so the stays that it loses when it is cut short are neighbours.
FILE_ORDERS = (["admit_time"], ["admission_digits", "admission_id"], ["patient_digits", "patient_id", "admit_time"])
LEAST_SILENCE_HOURS = 24
MOST_SILENT = 0.05  # of stays after two days, for a table to be one that is charted all through a stay

STAYS = """
    SELECT admission_id, patient_id, admit_time, until,
           length(admission_id) AS admission_digits, length(patient_id) AS patient_digits
    FROM checked_stays ORDER BY admission_id
"""
SILENCES = """
    WITH silences AS (
        SELECT admission_id, time, until,
               epoch(least(lead(time) OVER (PARTITION BY admission_id ORDER BY time), until) - time) / 3600 AS hours
        FROM checked_hours JOIN checked_stays USING (admission_id)
    )
    SELECT admission_id, max(time) AS time, arg_max(hours, time) AS latest, max(hours) AS longest,
           epoch(until - min(time)) / 3600 AS watched, until
    FROM silences GROUP BY admission_id, until
"""


def stays_without_rows(db: Connection, table: str, records: str, usual: TableProfile) -> list[Fault]:
    """Find the stays with no row at all, where that is rare for such a stay or where too many have none."""
    stays = db.sql(STAYS).df().merge(waits(db, "checked_stays", "checked_hours"))
    stays["silent"] = stays.rows == 0
    stays["chance"] = np.interp(stays.hours, HOURS, usual.silent)
    missing, expected = int(stays.silent.sum()), stays.chance.sum()
    too_many = missing > 2 * expected and pdtrc(missing - 1, expected) < BEYOND_CHANCE
    marked = stays.silent & (too_many | (stays.chance < RARE))

    edges = []
    for order in FILE_ORDERS:
        ordered = stays.sort_values(order, kind="stable")
        # A sound run of admissions can be quieter than the average, for example over a holiday.
        chance = ordered.chance**0.75
        for run in odd_runs(ordered.silent, chance, 1 - 0.01 * (1 - chance)):
            marked[ordered.index[run]] |= ordered.silent.iloc[run]
            edges += list(ordered.index[max(run.start - 1, 0) : run.start])  # the cut may fall within this stay's rows
    faults = [
        (f"No {records} have arrived for this stay", stays[marked]),
        (f"Some {records} may be missing", stays.loc[edges].query("not silent")),
    ]
    return [Fault(table, words, rows[["admission_id"]].assign(time=rows.admit_time)) for words, rows in faults]


def stays_gone_quiet(db: Connection, table: str, records: str, usual: TableProfile, at: datetime) -> list[Fault]:
    """Find the patients in hospital whose rows stopped longer ago than almost any other stay's ever have."""
    if usual.silent[HOURS.index(48)] > MOST_SILENT:
        return []
    stays = db.sql(SILENCES).df()
    quiet = stays[(stays.until == at) & (stays.latest >= LEAST_SILENCE_HOURS)]
    others = stays.longest.where(~stays.index.isin(quiet.index), 0)  # so that many quiet stays do not excuse each other
    chance = (_at_least(others, quiet.latest) + 1) / (_at_least(stays.watched, quiet.latest.clip(upper=72)) + 2)
    return [
        Fault(table, f"No {records} since {day(time)}", rows[["admission_id", "time"]])
        for _, rows in quiet[chance < RARE].groupby("time")
        for time in rows.time[:1]
    ]


def _at_least(values: pd.Series, bounds: pd.Series) -> np.ndarray:
    """Count the values that reach each bound."""
    return len(values) - np.searchsorted(np.sort(values), bounds)
