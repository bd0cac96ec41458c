"""Drugs: as they were ordered, by ingredient and by class."""

from typing import TYPE_CHECKING

from wardrisk.features.group import (
    LAST_VISIT_WITHIN,
    LOWER_CASE,
    WHEN_CHARTED,
    FeatureGroup,
    Query,
    episode_records,
    known_records,
)
from wardrisk.vocabulary.display_names import with_capitals

if TYPE_CHECKING:
    from wardrisk.features.patient_record import PatientRecord
    from wardrisk.features.variables import Variable


def ingredients_of(records: str) -> str:
    """A query for each ingredient, with its category, in a query of medication records."""
    return f"""
        SELECT records.*, ingredient, category FROM ({records}) records
        JOIN drugs ON drugs.name = records.name AND drugs.route IS NOT DISTINCT FROM records.route
    """


def _orders_and_ingredients(prefix: str, stay: str) -> Query:
    """An ingredient survives a change of brand or strength, which the order's own name does not."""
    sql = f"""
        WITH terms AS (
            SELECT name, route, '{prefix}:' || name AS feature FROM orders
            UNION SELECT name, route, '{prefix}:' || ingredient FROM drugs
        )
        SELECT row, feature, 1 AS value FROM ({known_records("medications", stay)}) records
        JOIN terms ON terms.name = records.name AND terms.route IS NOT DISTINCT FROM records.route
    """
    return Query(sql, ("medications",))


def _classes(records: str) -> Query:
    sql = f"SELECT row, 'drug_class:' || category AS feature, 1 AS value FROM ({ingredients_of(records)})"
    return Query(sql, ("medications",))


KNOWN_INGREDIENTS = ingredients_of(known_records("medications"))
DRUG_DAYS = f"""
    WITH doses AS (
        SELECT admission_id, category, time, known_at,
               row_number() OVER (PARTITION BY admission_id, category, time::DATE ORDER BY known_at) = 1 AS opens_a_day
        FROM ({ingredients_of("FROM medications SEMI JOIN index_rows USING (admission_id)")})
    ),
    courses AS (
        SELECT row, category, count_if(opens_a_day)::DOUBLE AS days_on,
               greatest(date_diff('second', max(time), index_time), 0) / 86400 AS days_since
        FROM ({known_records("doses")}) GROUP BY row, index_time, category
    )
    SELECT row, 'drug_days:' || category || ':' || summary AS feature, value
    FROM (UNPIVOT courses ON days_on, days_since INTO NAME summary VALUE value)
"""


class Medications(FeatureGroup):
    id = "medications"
    title = "medications"
    known = WHEN_CHARTED
    names = f"medication:{LOWER_CASE}"
    queries = (_orders_and_ingredients("medication", "admission_id"),)

    def describe(self, name: str) -> str:
        return f"on {with_capitals(name.partition(':')[2])}"

    def reason(self, variable: "Variable", patient: "PatientRecord") -> str | None:
        return patient.drug_in_words(variable.name.partition(":")[2])


class PreviousMedications(FeatureGroup):
    id = "previous_medications"
    title = "the last visit's medications"
    known = WHEN_CHARTED
    names = f"previous_medication:{LOWER_CASE}"
    queries = (_orders_and_ingredients("previous_medication", "previous_id"),)
    look_back = LAST_VISIT_WITHIN

    def describe(self, name: str) -> str:
        return f"on {with_capitals(name.partition(':')[2])} in the last stay"

    def reason(self, variable: "Variable", patient: "PatientRecord") -> str | None:
        drug = patient.ingredients_in_words(variable.name.partition(":")[2])
        return f"{drug} in the last stay" if variable.name in patient.features else None


class DrugClasses(FeatureGroup):
    id = "drug_classes"
    title = "drug classes"
    known = WHEN_CHARTED
    names = f"drug_class:{LOWER_CASE}"
    queries = (_classes(known_records("medications")),)

    def describe(self, name: str) -> str:
        return f"drug class: {with_capitals(name.partition(':')[2])}"

    def reason(self, variable: "Variable", patient: "PatientRecord") -> str | None:
        return patient.drug_in_words(variable.name.partition(":")[2])


class EpisodeDrugClasses(DrugClasses):
    id = "episode_drug_classes"
    title = "drug classes over the whole episode"
    known = "at the episode's end"
    queries = (_classes(episode_records("medications")),)
    retrospective = True


class DrugDays(FeatureGroup):
    id = "drug_days"
    title = "days on and since each drug class"
    known = WHEN_CHARTED
    names = numbers = f"drug_days:{LOWER_CASE}:days_(on|since)"
    queries = (Query(DRUG_DAYS, ("medications",)),)

    def describe(self, name: str) -> str:
        return f"{name.rpartition(':')[2].replace('_', ' ')} drug class: {with_capitals(_drug_class(name))}"

    def topic(self, name: str) -> str:
        return f"drug_class:{_drug_class(name)}"

    def reason(self, variable: "Variable", patient: "PatientRecord") -> str | None:
        return patient.drug_in_words(_drug_class(variable.name))


def _drug_class(name: str) -> str:
    return name.partition(":")[2].rpartition(":")[0]
