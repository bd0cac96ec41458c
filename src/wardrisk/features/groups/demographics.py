"""Who the patient is, and how and where they came into hospital."""

from typing import TYPE_CHECKING

from wardrisk.features.group import LOWER_CASE, ON_ADMISSION, FeatureGroup, Query

if TYPE_CHECKING:
    from wardrisk.features.patient_record import PatientRecord
    from wardrisk.features.variables import Variable


def indicator_of(column: str, *tables: str) -> Query:
    """Give one indicator for each value of a column of `index_rows`."""
    return Query(
        f"SELECT row, '{column}:' || {column} AS feature, 1 AS value FROM index_rows WHERE {column} IS NOT NULL", tables
    )


class Demographics(FeatureGroup):
    id = "demographics"
    title = "age and sex"
    known = ON_ADMISSION
    names = f"age:years|sex:{LOWER_CASE}"
    numbers = "age:years"
    queries = (Query("SELECT row, 'age:years' AS feature, floor(age) AS value FROM index_rows"), indicator_of("sex"))

    def describe(self, name: str) -> str:
        return "age" if name == "age:years" else super().describe(name)

    def reason(self, variable: "Variable", patient: "PatientRecord") -> str | None:
        if variable.name not in patient.features:
            return None
        return patient.age_in_words if variable.name == "age:years" else variable.name.removeprefix("sex:")


class Admission(FeatureGroup):
    id = "admission"
    title = "admission type and source"
    known = ON_ADMISSION
    names = f"admission_(type|source):{LOWER_CASE}"
    queries = (indicator_of("admission_type"), indicator_of("admission_source"))

    def describe(self, name: str) -> str:
        return super().describe(name).replace("admission source:", "admitted from:", 1)


class Service(FeatureGroup):
    id = "service"
    title = "service"
    known = ON_ADMISSION
    names = f"service:{LOWER_CASE}"
    queries = (indicator_of("service"),)


class City(FeatureGroup):
    id = "city"
    title = "home city"
    known = ON_ADMISSION
    names = f"city:{LOWER_CASE}"
    queries = (indicator_of("city"),)

    def describe(self, name: str) -> str:
        return f"lives in {name.removeprefix('city:').title()}"


class Unit(FeatureGroup):
    id = "unit"
    title = "unit"
    known = "on arrival in the unit"
    names = "unit:.+"
    queries = (indicator_of("unit", "locations"),)

    def reason(self, variable: "Variable", patient: "PatientRecord") -> str | None:
        unit = variable.name.removeprefix("unit:")
        return f"cared for on {unit}{patient.as_of}" if variable.name in patient.features else None
