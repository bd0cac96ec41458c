"""The Braden scale: six subscales and their total. A lower score means a higher risk of a pressure injury."""

from typing import TYPE_CHECKING

from wardrisk.features.group import WHEN_CHARTED, FeatureGroup, Query, episode_records, known_records
from wardrisk.features.groups.measurements import SUMMARIES, SUMMARY, Measurements
from wardrisk.sources.schema import BRADEN_SUBSCALES

if TYPE_CHECKING:
    from wardrisk.features.patient_record import PatientRecord
    from wardrisk.features.variables import Variable

SUBSCALES, TOTAL = ", ".join(BRADEN_SUBSCALES), " + ".join(BRADEN_SUBSCALES)
LOWEST_SAFE_TOTAL = 19  # the scale calls 18 or less at risk
BRADEN_CUT = 13  # Kaewprag et al. (2017) flag a total of this or less
LONG_NAMES = {"sensory": "sensory perception", "friction": "friction and shear"}
TOTALS = f"SELECT admission_id, time, known_at, 'total' AS name, '' AS units, ({TOTAL})::DOUBLE AS value FROM braden"


def _one_assessment(records: str, time_order: str) -> Query:
    sql = f"""
        WITH chosen AS (
            SELECT row, {SUBSCALES}, {TOTAL} AS total FROM ({records}) WHERE total IS NOT NULL
            QUALIFY row_number() OVER (PARTITION BY row ORDER BY time {time_order}, total, {SUBSCALES}) = 1
        )
        SELECT row, 'braden:' || scale AS feature, value
        FROM (UNPIVOT chosen ON {SUBSCALES}, total INTO NAME scale VALUE value)
    """
    return Query(sql, ("braden",))


def _total_in_words(patient: "PatientRecord") -> str | None:
    totals = patient.results("braden", "total")
    if not totals or (totals[-1].value or 0) >= LOWEST_SAFE_TOTAL:
        return None
    return patient.result_in_words("Braden total", totals[-1]._replace(flag="low"), compared_with=totals[0])


class Braden(FeatureGroup):
    id = "braden"
    title = "the latest Braden assessment"
    known = WHEN_CHARTED
    names = numbers = f"braden:({'|'.join(BRADEN_SUBSCALES)}|total)"
    queries = (_one_assessment(known_records("braden"), "DESC"),)

    def describe(self, name: str) -> str:
        scale = name.partition(":")[2]
        return f"Braden {LONG_NAMES.get(scale, scale)}"

    def reason(self, variable: "Variable", patient: "PatientRecord") -> str | None:
        if variable.name == "braden:total":
            return _total_in_words(patient)
        best = 3 if variable.name == "braden:friction" else 4
        score = patient.features.get(variable.name, best)
        return f"{self.describe(variable.name)} {score:.0f} of {best}{patient.as_of}" if score < best else None


class EpisodeBraden(Braden):
    id = "episode_braden"
    title = "the episode's first Braden assessment"
    known = "when charted, however late"
    queries = (_one_assessment(episode_records("braden"), "ASC"),)
    retrospective = True


class BradenTrend(Measurements):
    id = "braden_trend"
    title = "the course of the Braden total"
    known = WHEN_CHARTED
    prefix = "braden_trend"
    names = numbers = f"{prefix}:total:{SUMMARY}"
    queries = (Query(TOTALS, ("braden",)),)

    def describe(self, name: str) -> str:
        return f"Braden total, {SUMMARIES[name.rpartition(':')[2]]}"

    def reason(self, variable: "Variable", patient: "PatientRecord") -> str | None:
        return _total_in_words(patient)
