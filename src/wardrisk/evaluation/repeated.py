"""Judge repeated predictions as a ward would: by stay, so that a long stay counts as one patient.

Times are datetime64. A prediction made at or after its stay's outcome warns of nothing, and is left out.
"""

import pandas as pd
from numpy.typing import ArrayLike

from wardrisk.errors import InputError
from wardrisk.evaluation.checks import as_column, as_flags, as_scores


def by_stay(
    stay: ArrayLike, time: ArrayLike, risk: ArrayLike, y: ArrayLike, outcome_time: ArrayLike, threshold: float
) -> pd.DataFrame:
    """Return one row a stay, indexed by its label in sorted order.

    The columns are `outcome`, `predictions`, `peak_risk`, `alerted`, `first_alert` and `lead_hours` (from the first
    alert to the outcome; NaN without both). A case with no prediction before its outcome stays in, as a miss with a
    peak risk of 0.
    """
    rows = _rows(stay, time, risk, y, outcome_time, threshold)
    rows["risk"] = rows["risk"].where(rows["in_time"])
    rows["time"] = rows["time"].where(rows["alert"])
    stays = rows.groupby("stay").agg(
        outcome=("outcome", "max"),
        predictions=("in_time", "sum"),
        peak_risk=("risk", "max"),
        alerted=("alert", "max"),
        first_alert=("time", "min"),
        outcome_time=("outcome_time", "min"),
    )
    stays["lead_hours"] = (stays.pop("outcome_time") - stays["first_alert"]) / pd.Timedelta(hours=1)
    return stays.fillna({"peak_risk": 0.0})


def alerts_by_day(
    stay: ArrayLike, time: ArrayLike, risk: ArrayLike, y: ArrayLike, outcome_time: ArrayLike, threshold: float
) -> pd.DataFrame:
    """Return one row a calendar day, from the first prediction to the last, counting stays.

    The columns are `scored`, `alerts`, and the two parts of those: `new` (a stay's first) and `standing` (the stay
    was alerted on an earlier day).
    """
    rows = _rows(stay, time, risk, y, outcome_time, threshold)
    rows = rows[rows["in_time"]]
    days = rows.groupby(["stay", rows["time"].dt.floor("D").rename("day")])["alert"].max()
    new = days & (days.groupby("stay").cumsum() == 1)
    counts = pd.DataFrame({"scored": 1, "alerts": days, "new": new, "standing": days & ~new})
    return counts.groupby("day").sum().asfreq("D", fill_value=0)


def _rows(
    stay: ArrayLike, time: ArrayLike, risk: ArrayLike, y: ArrayLike, outcome_time: ArrayLike, threshold: float
) -> pd.DataFrame:
    y = as_flags(y)
    rows = pd.DataFrame(
        {
            "stay": as_column(stay, "stay", len(y)),
            "time": pd.to_datetime(as_column(time, "time", len(y))),
            "risk": as_scores(risk, len(y)),
            "outcome": y,
            "outcome_time": pd.to_datetime(as_column(outcome_time, "outcome_time", len(y))).where(y),
        }
    )
    if rows[["stay", "time"]].isna().any(axis=None) or rows["outcome_time"][y].isna().any():
        raise InputError("Every prediction needs a stay and a time, and every case the time of its outcome.")
    rows["in_time"] = ~(rows["time"] >= rows.groupby("stay")["outcome_time"].transform("min"))
    rows["alert"] = rows["in_time"] & (rows["risk"] >= threshold)
    return rows
