"""Diagnoses and procedures, by their codes."""

import re
from typing import TYPE_CHECKING

from wardrisk.features.group import (
    LAST_VISIT_WITHIN,
    WHEN_CHARTED,
    WHEN_CODED,
    FeatureGroup,
    Query,
    known_records,
)
from wardrisk.vocabulary.display_names import diagnosis_title, procedure_title

if TYPE_CHECKING:
    from wardrisk.features.patient_record import PatientRecord
    from wardrisk.features.variables import Variable

CATEGORY = r"(\d{3}|V\d\d|E\d{3})(-nonPU)?"

PREVIOUS_DIAGNOSES = f"""
    SELECT row, 'previous_diagnosis:' || category AS feature, 1 AS value
    FROM ({known_records("diagnoses", "previous_id")}) JOIN diagnosis_codes USING (code, system)
    WHERE category IS NOT NULL
"""
DISCHARGE_DIAGNOSES = """
    SELECT row, 'diagnosis:' || category AS feature, 1 AS value
    FROM index_rows JOIN diagnoses USING (admission_id) JOIN diagnosis_codes USING (code, system)
    WHERE category IS NOT NULL AND NOT is_outcome AND rank IS DISTINCT FROM 0
"""
PROCEDURES = f"""
    SELECT row, 'procedure:' || system || ':' || code AS feature, 1 AS value
    FROM ({known_records("procedures")}) WHERE time IS NOT NULL
"""


class PreviousDiagnoses(FeatureGroup):
    id = "previous_diagnoses"
    title = "the last visit's diagnoses"
    known = WHEN_CODED
    names = f"previous_diagnosis:{CATEGORY}"
    queries = (Query(PREVIOUS_DIAGNOSES, ("diagnoses",)),)
    look_back = LAST_VISIT_WITHIN

    def describe(self, name: str) -> str:
        return f"{_diagnosis_with_code(name)} in the last stay"

    def reason(self, variable: "Variable", patient: "PatientRecord") -> str | None:
        title = diagnosis_title(variable.name.partition(":")[2])
        return f"{title} in the last stay" if title and variable.name in patient.features else None


class DischargeDiagnoses(FeatureGroup):
    id = "discharge_diagnoses"
    title = "this stay's discharge diagnoses"
    known = WHEN_CODED
    names = f"diagnosis:{CATEGORY}"
    queries = (Query(DISCHARGE_DIAGNOSES, ("diagnoses",)),)
    retrospective = True

    def describe(self, name: str) -> str:
        return _diagnosis_with_code(name)


class Procedures(FeatureGroup):
    id = "procedures"
    title = "procedures charted during care"
    known = WHEN_CHARTED
    names = "procedure:([^A-Z]+?):([^a-z]+)"  # a system may hold colons too, as a URI does
    queries = (Query(PROCEDURES, ("procedures",)),)

    def describe(self, name: str) -> str:
        system, code = self._system_and_code(name)
        title = procedure_title(system, code)
        if title == code.lower():
            return f"procedure: {title}"
        shown = f"{code[:2]}.{code[2:]}" if system == "icd9" and code[2:] else code
        return f"{title} ({shown})" if title else f"procedure {shown} ({system.upper()})"

    def reason(self, variable: "Variable", patient: "PatientRecord") -> str | None:
        system, code = self._system_and_code(variable.name)
        return procedure_title(system, code) if variable.name in patient.features else None

    def _system_and_code(self, name: str) -> tuple[str, str]:
        return re.findall(f"^{self.names}$", name)[0]


def _diagnosis_with_code(name: str) -> str:
    category = name.partition(":")[2]
    title = diagnosis_title(category)
    return f"{title} ({category})" if title else f"diagnosis {category}"
