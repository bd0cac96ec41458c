"""Labs, vital signs and events as numbers.

A series is one test in one unit, such as `creatinine [mg/dL]`. Each series gives the same summaries.
"""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from wardrisk.features.group import LOWER_CASE, WHEN_CHARTED, WHEN_REPORTED, FeatureGroup, Query
from wardrisk.vocabulary.display_names import with_capitals

if TYPE_CHECKING:
    from wardrisk.database import Connection
    from wardrisk.features.extract import Extraction
    from wardrisk.features.matrix import FeatureMatrix
    from wardrisk.features.patient_record import PatientRecord, Result
    from wardrisk.features.variables import Variable

# These are in the order in which `series_summaries.summarise` computes them.
SUMMARIES = {
    "change": "change since the first",
    "change_48h": "change over 48 h",
    "count": "times recorded",
    "count_48h": "times recorded in 48 h",
    "count_6h": "times recorded in 6 h",
    "highest": "highest",
    "hours_since": "hours since the last",
    "latest": "latest",
    "lowest": "lowest",
    "mean": "mean",
    "mean_48h": "mean over 48 h",
    "mean_6h": "mean over 6 h",
    "spread": "standard deviation",
}
SUMMARY = f"({'|'.join(SUMMARIES)})"
SERIES = rf"{LOWER_CASE}( \[.*\])?"


def results_in_common_units(table: str) -> str:
    """A query for the labs or the vital signs, with °F converted to °C. Any other two units are kept apart."""
    return f"""
        SELECT admission_id, time, known_at, name, flag, censored,
               if(units = '°F', round((value - 32) / 1.8, 2), value) AS value, if(units = '°F', '°C', units) AS units
        FROM {table}
    """


def _series_of(table: str) -> Query:
    sql = f"""
        SELECT admission_id, time, known_at, name, coalesce(units, '') AS units, value
        FROM ({results_in_common_units(table)})
    """
    return Query(sql, (table,))


def series_label(test: str, units: str) -> str:
    """Put the units in brackets. Empty brackets follow a name that ends in its own, so that they are not read as units.

    >>> series_label("urea", "mmol/L"), series_label("urea", ""), series_label("glucose [poc]", "")
    ('urea [mmol/L]', 'urea', 'glucose [poc] []')
    """
    return f"{test} [{units}]" if units or test.endswith("]") else test


def split_name(name: str) -> tuple[str, str, str]:
    """Return the test, the units and the summary in a feature's name.

    >>> split_name("lab_value:creatinine [mg/dL]:latest"), split_name("event:fall:count")
    (('creatinine', 'mg/dL', 'latest'), ('fall', '', 'count'))
    """
    series, _, summary = name.partition(":")[2].rpartition(":")
    with_units = re.fullmatch(r"(.+) \[(.*)\]", series)
    return (with_units[1], with_units[2], summary) if with_units else (series, "", summary)


class Measurements(FeatureGroup):
    """Its query gives the records to summarise: `admission_id`, `time`, `known_at`, `name`, `units` and `value`."""

    prefix: ClassVar[str]
    needs_value: ClassVar[bool] = True  # otherwise a record without a value still counts as having happened

    def compute(self, db: "Connection", extraction: "Extraction", queries: Sequence[Query]) -> "FeatureMatrix":
        from wardrisk.features.series import summaries_of  # loads numba, which checking the settings does not need

        return summaries_of(db, extraction, self, queries[0])

    def describe(self, name: str) -> str:
        test, units, summary = split_name(name)
        in_units = units not in ("", "ratio") and not summary.startswith(("count", "hours"))
        return with_capitals(test) + f" ({units})" * in_units + f", {SUMMARIES[summary]}"

    def topic(self, name: str) -> str:
        return f"{self.tables[0]}:{split_name(name)[0]}"

    def reason(self, variable: "Variable", patient: "PatientRecord") -> str | None:
        test, units, summary = split_name(variable.name)
        results = [r for r in patient.results(self.tables[0], test) if r.value is not None and (r.units or "") == units]
        if variable.name not in patient.features or not results:
            return None
        shown = _result_to_show(results, summary)
        shown = results[-1] if patient.is_old_news(shown, results) else shown
        series, earlier = variable.name.rpartition(":")[0], results[0] if shown is results[-1] else None
        if patient.is_abnormal(self.tables[0], test, shown, series):
            return patient.result_in_words(test, patient.with_direction(shown, series), compared_with=earlier)
        if summary.startswith("count") and patient.is_in_top_bin(variable):
            return f"{with_capitals(test)} checked {len(results)} times{patient.as_of}" if len(results) > 2 else None
        return None


class LabValues(Measurements):
    id = "lab_values"
    title = "lab values"
    known = WHEN_REPORTED
    prefix = "lab_value"
    names = numbers = f"{prefix}:{SERIES}:{SUMMARY}"
    queries = (_series_of("labs"),)


class VitalValues(Measurements):
    id = "vital_values"
    title = "vital signs' values"
    known = WHEN_CHARTED
    prefix = "vital_value"
    names = numbers = f"{prefix}:{SERIES}:{SUMMARY}"
    queries = (_series_of("vitals"),)


class Events(Measurements):
    id = "events"
    title = "events"
    known = WHEN_CHARTED
    prefix = "event"
    names = numbers = f"{prefix}:{LOWER_CASE}:{SUMMARY}"
    queries = (Query("SELECT admission_id, time, known_at, name, '' AS units, value FROM events", ("events",)),)
    needs_value = False

    def reason(self, variable: "Variable", patient: "PatientRecord") -> str | None:
        name = split_name(variable.name)[0]
        recorded = patient.results("events", name)
        if recorded and recorded[-1].value is not None and patient.binned_variable(variable.name.rpartition(":")[0]):
            return super().reason(variable, patient)
        happened = [result for result in recorded if result.value != 0]  # a site may write 0 for "did not happen"
        return patient.result_in_words(name, happened[-1]) if happened else None


def _result_to_show(results: list["Result"], summary: str) -> "Result":
    """The highest or the lowest result where that is what raises the risk, and otherwise the latest."""
    if summary in ("highest", "lowest"):
        sign = 1 if summary == "highest" else -1
        return max(reversed(results), key=lambda result: sign * (result.value or 0))
    return results[-1]
