"""Tests and vital signs that have changed their scale, or have stopped under the name that the model knows."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from wardrisk.database import Connection
from wardrisk.ward.checks.fault import LEAST_STAYS, Fault, day, odd_runs

LEAST_FACTOR = 1.4  # between the usual value and the new ones, for a change of scale
LEAST_MISSED = 30  # measurements, for a test to have stopped

# One value for each stay, test and quarter of a day, so that a closely watched patient does not count for many.
VALUES = """
    SELECT admission_id, name, coalesce(units, '') AS units, min(time) AS time, avg(value) AS value
    FROM {table} WHERE time >= $since
    GROUP BY admission_id, name, units, time_bucket(INTERVAL 6 HOUR, time) ORDER BY time, admission_id, name, units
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


def changed_measurements(
    db: Connection, table: str, used: Mapping[str, UsualValues | None], since: datetime, at: datetime
) -> list[Fault]:
    """`used` holds the model's measurements as `name` or `name [units]`, with their usual values if it has any."""
    rows, faults = db.execute(VALUES.format(table=table), {"since": since}).df(), []
    first_seen = rows.groupby(["name", "units"]).time.transform("min")
    for (name, units), own in rows.groupby(["name", "units"]):
        key = f"{name} [{units}]" if f"{name} [{units}]" in used else str(name)
        if key not in used or own.admission_id.nunique() < LEAST_STAYS:
            continue
        if len(rescaled := _rescaled(own.dropna(subset="value"), used[key])):
            faults.append(Fault(table, f"Results for {name} seem to be on a new scale", rescaled))

        last = own.time.iloc[-1]
        same_test = rows.name == name if key == name else (rows.name == name) & (rows.units == units)
        later = rows[(rows.time > last) & ~same_test]
        missed = len(own) / (len(rows) - len(later)) * len(later)
        if missed < LEAST_MISSED / 2 or (same_test & (rows.time > last)).any():
            continue
        successors = rows[first_seen > max(last - timedelta(hours=6), since + timedelta(days=2))]
        if len(successors) >= missed / 2:
            words = f"Results for {name} stopped on {day(last)}, and may now have another name or unit"
            faults.append(Fault(table, words, successors[["admission_id", "time"]]))
        elif missed >= LEAST_MISSED and at - last > timedelta(hours=26):  # a morning test is silent for a day
            everyone = db.sql("SELECT admission_id FROM census").df().assign(time=last)
            faults.append(Fault(table, f"No results for {name} since {day(last)}", everyone))
    return faults


def _rescaled(rows: pd.DataFrame, usual: UsualValues | None) -> pd.DataFrame:
    """Return the rows, given in order of time, of each period in which nearly all values are far to one side."""
    values, marked = rows.value.to_numpy(), np.zeros(len(rows), dtype=bool)
    if len(values) >= 3 * LEAST_STAYS or usual:
        usual = usual or UsualValues(*np.quantile(values[: len(values) // 3], [0.2, 0.5, 0.8]))
        for is_far in (usual.far_below(values), usual.far_above(values)):
            for run in odd_runs(is_far, 0.25, 0.85):
                smaller, larger = sorted(np.abs([np.median(values[run]), usual.typical]))
                if larger >= LEAST_FACTOR * smaller and rows.admission_id.iloc[run].nunique() >= LEAST_STAYS:
                    marked[max(run.start - LEAST_STAYS, 0) : run.stop + LEAST_STAYS] = True  # its edges are uncertain
    return rows.loc[marked, ["admission_id", "time"]]
