"""How long the patient has been in hospital, and in intensive care."""

from typing import TYPE_CHECKING

from wardrisk.features.group import FeatureGroup, Query

if TYPE_CHECKING:
    from wardrisk.features.patient_record import PatientRecord
    from wardrisk.features.variables import Variable

DAY = "SELECT row, 'stay:day' AS feature, floor(epoch(index_time - admit_time) / 86400) AS value FROM index_rows"
HOURS_IN_HOSPITAL = """
    SELECT row, 'stay:hours_in_hospital' AS feature, epoch(index_time - admit_time) / 3600 AS value FROM index_rows
"""
HOURS_IN_ICU = """
    SELECT row, 'stay:hours_in_icu' AS feature,
           coalesce(sum(date_diff('second', start_time, least(end_time, index_time))), 0) / 3600 AS value
    FROM index_rows LEFT JOIN locations
      ON locations.admission_id = index_rows.admission_id AND locations.icu AND start_time <= index_time
    GROUP BY row
"""


class Day(FeatureGroup):
    id = "day"
    title = "day of the stay"
    known = "at the index time"
    names = numbers = "stay:day"
    queries = (Query(DAY),)

    def describe(self, name: str) -> str:
        return "days since admission"

    def reason(self, variable: "Variable", patient: "PatientRecord") -> str | None:
        return patient.time_in("hospital", patient.hours_in_hospital) if patient.is_above_typical(variable) else None


class TimeInHospital(FeatureGroup):
    id = "time_in_hospital"
    title = "time in hospital and in the ICU"
    known = "at the index time"
    names = numbers = "stay:hours_in_(hospital|icu)"
    queries = (Query(HOURS_IN_HOSPITAL), Query(HOURS_IN_ICU, ("locations",)))

    def describe(self, name: str) -> str:
        return f"hours in {_place(name)}"

    def reason(self, variable: "Variable", patient: "PatientRecord") -> str | None:
        if not patient.is_above_typical(variable):
            return None
        return patient.time_in(_place(variable.name), patient.features[variable.name])


def _place(name: str) -> str:
    return "intensive care" if name.endswith("icu") else "hospital"
