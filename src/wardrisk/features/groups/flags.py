"""Labs and vital signs that have been flagged at any time since admission."""

from typing import TYPE_CHECKING

from wardrisk.features.group import LOWER_CASE, WHEN_CHARTED, WHEN_REPORTED, FeatureGroup, Query, known_records
from wardrisk.vocabulary.display_names import with_capitals

if TYPE_CHECKING:
    from wardrisk.features.patient_record import PatientRecord
    from wardrisk.features.variables import Variable

FLAG = "(high|low|critical|abnormal)"


def _flagged(prefix: str, table: str) -> Query:
    sql = f"""
        SELECT row, '{prefix}:' || name || ':' || flag AS feature, 1 AS value
        FROM ({known_records(table)}) WHERE flag IS NOT NULL
    """
    return Query(sql, (table,))


class Flags(FeatureGroup):
    def describe(self, name: str) -> str:
        test, flag = _test_and_flag(name)
        return f"{flag} {with_capitals(test)}"

    def topic(self, name: str) -> str:
        return f"{self.tables[0]}:{_test_and_flag(name)[0]}"

    def reason(self, variable: "Variable", patient: "PatientRecord") -> str | None:
        test, flag = _test_and_flag(variable.name)
        results = patient.results(self.tables[0], test)
        flagged = [result for result in results if result.flag == flag]
        if not flagged or patient.is_old_news(flagged[-1], results):
            return None
        return patient.result_in_words(test, flagged[-1])


class LabFlags(Flags):
    id = "labs"
    title = "flagged labs"
    known = WHEN_REPORTED
    names = f"lab:{LOWER_CASE}:{FLAG}"
    queries = (_flagged("lab", "labs"),)


class VitalFlags(Flags):
    id = "vitals"
    title = "flagged vital signs"
    known = WHEN_CHARTED
    names = f"vital:{LOWER_CASE}:{FLAG}"
    queries = (_flagged("vital", "vitals"),)


def _test_and_flag(name: str) -> tuple[str, str]:
    test, _, flag = name.partition(":")[2].rpartition(":")
    return test, flag
