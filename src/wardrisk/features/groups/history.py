"""The patient's earlier stays."""

from datetime import timedelta
from typing import TYPE_CHECKING

from wardrisk.features.group import FeatureGroup, Query, earlier_stays

if TYPE_CHECKING:
    from wardrisk.features.patient_record import PatientRecord
    from wardrisk.features.variables import Variable

RECENT = timedelta(days=90)
PREVIOUS_STAYS = f"""
    WITH lengths AS (
        SELECT row, date_diff('second', admit_time, discharge_time) AS seconds FROM ({earlier_stays(RECENT)})
    ),
    statistics AS (
        SELECT row, count(seconds)::DOUBLE AS count, coalesce(sum(seconds), 0) / 86400 AS total_days,
               coalesce(max(seconds), 0) / 86400 AS longest_days, total_days / greatest(count(seconds), 1) AS mean_days
        FROM index_rows LEFT JOIN lengths USING (row) GROUP BY row
    )
    SELECT row, 'previous_stays:' || statistic AS feature, value
    FROM (UNPIVOT statistics ON COLUMNS(* EXCLUDE row) INTO NAME statistic VALUE value)
"""
STATISTICS = {
    "count": "number of stays",
    "total_days": "days in hospital",
    "longest_days": "longest stay",
    "mean_days": "average stay",
}


class PreviousStays(FeatureGroup):
    id = "previous_stays"
    title = "previous stays"
    known = "when they end"
    names = numbers = f"previous_stays:({'|'.join(STATISTICS)})"
    queries = (Query(PREVIOUS_STAYS),)
    look_back = RECENT

    def describe(self, name: str) -> str:
        return f"{STATISTICS[name.partition(':')[2]]} in the last 90 days"

    def topic(self, name: str) -> str:
        return "previous stays"

    def reason(self, variable: "Variable", patient: "PatientRecord") -> str | None:
        return recent_stays_in_words(patient) if patient.features["previous_stays:count"] else None


def recent_stays_in_words(patient: "PatientRecord") -> str:
    stays = patient.features.get("previous_stays:count", 1)
    return (f"{stays:.0f} other hospital stays" if stays > 1 else "another hospital stay") + " in the last 90 days"
