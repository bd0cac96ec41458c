"""Tests and vital signs that have changed their scale, or have stopped under the name that the model knows."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from wardrisk.database import Connection
from wardrisk.features.groups import group_of
from wardrisk.features.groups.measurements import results_in_common_units, split_name
from wardrisk.ward.checks.fault import LEAST_STAYS, Fault, day, odd_runs
from wardrisk.ward.stored import StoredModel

LEAST_FACTOR = 1.4  # between the usual value and the new ones, for a change of scale
LEAST_MISSED = 30  # measurements, for a test to have stopped

# One value for each stay, test and quarter of a day, so that a closely watched patient does not count for many.
# Stays and series are numbered, because numbers are much quicker than text to sort and to hand to pandas.
VALUES = """
    CREATE OR REPLACE TEMPORARY TABLE checked_values AS
    SELECT admission_id, name, coalesce(units, '') AS units, min(time) AS time, avg(value) AS value
    FROM ({results}) WHERE time >= $since GROUP BY admission_id, name, units, epoch_ms(time) // (6 * 3600000)
"""
SERIES = """
    SELECT name, units, row_number() OVER (ORDER BY name, units) AS series FROM checked_values GROUP BY name, units
"""
STAYS = """
    SELECT admission_id, row_number() OVER (ORDER BY admission_id) AS stay FROM checked_values GROUP BY admission_id
"""
IN_ORDER = f"""
    SELECT stay, series, time, value
    FROM checked_values JOIN ({SERIES}) USING (name, units) JOIN ({STAYS}) USING (admission_id)
    ORDER BY time, stay, series
"""


@dataclass(frozen=True)
class UsualValues:
    """The middle of a measurement's values: about a fifth are below `low`, and a fifth above `high`."""

    low: float
    typical: float
    high: float

    def far_below(self, values: np.ndarray) -> np.ndarray:
        bound = self.low * (self.low / self.typical) ** 0.5 if self.low > 0 else 1.5 * self.low - 0.5 * self.typical
        return values < bound

    def far_above(self, values: np.ndarray) -> np.ndarray:
        return values > 1.5 * self.high - 0.5 * self.typical


@dataclass
class WatchedMeasurement:
    """A test or a vital sign that a model reads."""

    name: str
    units: str | None  # None if only its flags are read, whatever their units
    share: float = 0  # of the training stays, at least, that had it by their first prediction
    usual: UsualValues | None = None


def measurements_read(stored: StoredModel, table: str) -> list[WatchedMeasurement]:
    reference, variables = stored.facts.reference, stored.model.variables
    ends = np.cumsum([len(variable.levels) for variable in variables])
    stays = np.diff(np.cumsum(reference.level_counts)[ends - 1], prepend=0)
    groups = [group for group in stored.groups if group.tables == (table,)]
    found: dict[tuple[str, str | None], WatchedMeasurement] = {}
    for variable, had_it in zip(variables, stays, strict=True):
        if group_of(variable.name, groups):
            name, units, summary = split_name(variable.name)
            key = name, None if variable.edges is None else units
            measurement = found.setdefault(key, WatchedMeasurement(*key))
            if not summary.startswith("count"):  # which a patient who was never tested may also have
                measurement.share = max(measurement.share, had_it / reference.stays)
            if summary in ("latest", "mean") and variable.edges and variable.typical is not None:
                measurement.usual = UsualValues(variable.edges[0], variable.typical, variable.edges[-1])
    return list(found.values())


def changed_measurements(db: Connection, table: str, stored: StoredModel, since: datetime, at: datetime) -> list[Fault]:
    db.execute(VALUES.format(results=results_in_common_units(table)), {"since": since})
    rows, every_series, stays = db.sql(IN_ORDER).df(), db.sql(SERIES).fetchall(), db.sql(STAYS).df()
    positions, faults = rows.groupby("series").indices, []
    rows["first_seen"] = rows.groupby("series").time.transform("min")
    everyone = db.sql("SELECT admission_id, admit_time AS time FROM census").df()
    for measurement in measurements_read(stored, table):
        name = measurement.name
        series = [number for test, units, number in every_series if test == name and measurement.units in (None, units)]
        if not series:
            if measurement.share * len(stays) >= LEAST_MISSED:
                words = f"No results for {name} have the name and unit that the model knows"
                faults.append(Fault(table, words, everyone))
            continue
        own = rows.iloc[np.sort(np.concatenate([positions[number] for number in series]))]
        if own.stay.nunique() < LEAST_STAYS:
            continue
        for number in series:
            if len(rescaled := _rescaled(rows.iloc[positions[number]].dropna(subset="value"), measurement.usual)):
                faults.append(Fault(table, f"Results for {name} seem to be on a new scale", rescaled.merge(stays)))

        last = own.time.iloc[-1]
        before = rows.time.searchsorted(last, side="right")
        missed = len(own) / before * (len(rows) - before)
        if missed < LEAST_MISSED / 2:
            continue
        successors = rows[rows.first_seen > max(last - timedelta(hours=6), since + timedelta(days=2))]
        if len(successors) >= missed / 2:
            words = f"Results for {name} stopped on {day(last)}, and may now have another name or unit"
            faults.append(Fault(table, words, successors.merge(stays)))
        elif missed >= LEAST_MISSED and at - last > timedelta(hours=26):  # a morning test is silent for a day
            faults.append(Fault(table, f"No results for {name} since {day(last)}", everyone.assign(time=last)))
    return faults


def _rescaled(rows: pd.DataFrame, usual: UsualValues | None) -> pd.DataFrame:
    """Return the rows, given in order of time, of each period in which nearly all values are far to one side."""
    values, marked = rows.value.to_numpy(), np.zeros(len(rows), dtype=bool)
    if len(values) >= 3 * LEAST_STAYS or usual:
        usual = usual or UsualValues(*np.quantile(values[: len(values) // 3], [0.2, 0.5, 0.8]))
        for is_far in (usual.far_below(values), usual.far_above(values)):
            for run in odd_runs(is_far, 0.25, 0.85):
                smaller, larger = sorted(np.abs([np.median(values[run]), usual.typical]))
                if larger >= LEAST_FACTOR * smaller and rows.stay.iloc[run].nunique() >= LEAST_STAYS:
                    marked[max(run.start - LEAST_STAYS, 0) : run.stop + LEAST_STAYS] = True  # its edges are uncertain
    return rows[marked]
