"""Colonization pressure: how many other patients nearby have recently tested positive.

Each one in hospital with a reported positive weighs 1 at its collection, fading evenly to 0 at 14 days. A weight is a
straight line in time, so running sums over the moments when one begins or ends give every row's total without pairing
rows with patients. Whole microseconds keep those sums exact.
"""

from datetime import timedelta
from typing import TYPE_CHECKING

from wardrisk.errors import InputError
from wardrisk.features.group import WHEN_REPORTED, FeatureGroup, Query
from wardrisk.settings.study import Study

if TYPE_CHECKING:
    from wardrisk.features.patient_record import PatientRecord
    from wardrisk.features.variables import Variable

FADES_OVER = timedelta(days=14)
FADE = f"INTERVAL {FADES_OVER.days} DAY"

# While it lasts, a spell of one patient's weight is (faded_at - now) / 14 days.
CARRIERS = f"""
    SELECT patient_id, known_at AS since, max(time) OVER reports + {FADE} AS faded_at,
           least(lead(known_at) OVER reports, faded_at) AS until
    FROM positives WINDOW reports AS (PARTITION BY patient_id ORDER BY known_at, time)
"""
STAYS = """
    SELECT admission_id, patient_id, 'hospital' AS place, admit_time AS arrived,
           least(discharge_time, lead(admit_time) OVER visits) AS gone
    FROM admissions WHERE patient_id IN (SELECT patient_id FROM positives)
    WINDOW visits AS (PARTITION BY patient_id ORDER BY admit_time, admission_id)
"""
BEDS = f"""
    SELECT patient_id, unit AS place, greatest(arrived, start_time) AS arrived,
           least(gone, end_time, lead(start_time) OVER moves) AS gone
    FROM ({STAYS}) JOIN locations USING (admission_id)
    WINDOW moves AS (PARTITION BY admission_id ORDER BY start_time, unit, end_time)
"""


def _pressure(name: str, presence: str, place: str) -> str:
    return f"""
        WITH spells AS (
            SELECT patient_id, place, greatest(since, arrived) AS begins, least(until, gone) AS ends,
                   epoch_us(faded_at)::HUGEINT AS faded_at
            FROM ({CARRIERS}) JOIN ({presence}) USING (patient_id) WHERE begins < ends
        ),
        totals AS (
            SELECT place, time, sum(sum(step)) OVER earlier AS carriers,
                   sum(sum(step * faded_at)) OVER earlier AS faded_at
            FROM (SELECT place, unnest([begins, ends]) AS time, unnest([1, -1]) AS step, faded_at FROM spells)
            GROUP BY place, time WINDOW earlier AS (PARTITION BY place ORDER BY time)
        )
        SELECT row, 'colonization_pressure:{name}' AS feature,
               (coalesce(totals.faded_at - carriers * now, 0) - coalesce(own.faded_at - now, 0))
               / epoch_us({FADE}) AS value
        FROM (SELECT row, patient_id, index_time, epoch_us(index_time) AS now, {place} AS place FROM index_rows) r
        ASOF LEFT JOIN totals ON totals.place = r.place AND totals.time <= r.index_time
        LEFT JOIN spells own ON own.patient_id = r.patient_id AND own.place = r.place
             AND own.begins <= r.index_time AND r.index_time < own.ends
        WHERE r.place IS NOT NULL
    """


class ColonizationPressure(FeatureGroup):
    id = "colonization_pressure"
    title = "colonization pressure"
    known = WHEN_REPORTED
    names = numbers = "colonization_pressure:(hospital|unit)"
    queries = (
        Query(_pressure("hospital", STAYS, "'hospital'"), ("microbiology",)),
        Query(_pressure("unit", BEDS, "unit"), ("microbiology", "locations")),
    )
    look_back = FADES_OVER
    compares_patients = True

    def check_study(self, study: Study) -> None:
        if not study.outcome.organism:
            raise InputError("colonization_pressure needs study.outcome.organism. Remove it from study.features.")

    def describe(self, name: str) -> str:
        return "recent positive patients " + ("on the unit" if name.endswith("unit") else "in the hospital")

    def reason(self, variable: "Variable", patient: "PatientRecord") -> str | None:
        """The hospital's pressure is the same for everyone, so it says nothing about one patient."""
        on_unit = variable.name.endswith("unit") and patient.is_above_typical(variable)
        return f"recent infections on the unit{patient.as_of}" if on_unit else None
