"""The base class of the feature groups, and the queries that keep them to what was known at the index time."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from wardrisk.settings.study import Study

if TYPE_CHECKING:
    from wardrisk.database import Connection
    from wardrisk.features.extract import Extraction
    from wardrisk.features.matrix import FeatureMatrix
    from wardrisk.features.patient_record import PatientRecord
    from wardrisk.features.variables import Variable

ON_ADMISSION = "on admission"
WHEN_CHARTED = "when charted"
WHEN_REPORTED = "when the result is reported"
WHEN_CODED = "after discharge and the coding delay"

LOWER_CASE = "[^A-Z]+"  # a pattern for a name as the cleaned tables spell it
LAST_VISIT_WITHIN = timedelta(days=365)  # so that a longer extract does not change a feature


@dataclass(frozen=True)
class Query:
    """A whole query over `index_rows` and the cleaned tables, which gives `row`, `feature` and `value`.

    An indicator has the value 1, and may be given many times for one row. A number must be given once.
    """

    sql: str
    tables: tuple[str, ...] = ()  # the query is left out if the source lacks any of these


class FeatureGroup:
    """Features that come from one part of the record. A subclass with an `id` is a group that a study can list."""

    id: ClassVar[str]  # a stored model names its groups by this and by `version`, never by their words
    version: ClassVar[int] = 1  # raise it with any change to what the group computes
    oldest_version: ClassVar[int | None] = None  # set it if a new version only corrects what older ones computed
    title: ClassVar[str]
    known: ClassVar[str]  # when its records become known, in words
    names: ClassVar[str]  # a regular expression for the names of all its features
    numbers: ClassVar[str | None] = None  # the same for those that are numbers; the rest are indicators
    queries: ClassVar[tuple[Query, ...]]
    also_reads: ClassVar[tuple[str, ...]] = ()  # tables that it uses where the source has them
    look_back: ClassVar[timedelta] = timedelta(0)  # how far before the admission it reads
    retrospective: ClassVar[bool] = False  # it reads what is not yet known at the index time
    compares_patients: ClassVar[bool] = False  # it needs all patients' dates on one calendar

    @cached_property
    def tables(self) -> tuple[str, ...]:
        """The tables that it reads, beside admissions."""
        return tuple(dict.fromkeys([*(table for query in self.queries for table in query.tables), *self.also_reads]))

    @property
    def checksum(self) -> str:
        """A hash of the queries, by which a stored model notices a change that was given no new version."""
        return hashlib.sha256(" ".join(word for q in self.queries for word in q.sql.split()).encode()).hexdigest()[:12]

    def check_study(self, study: Study) -> None:
        """Raise an `InputError` if the group makes no sense for this study."""

    def compute(self, db: "Connection", extraction: "Extraction", queries: Sequence[Query]) -> "FeatureMatrix":
        """Return the features of the rows that `index_rows` now holds, from the queries that the source allows."""
        from wardrisk.features.matrix import matrix_of_queries  # loads SciPy, which checking the settings does not need

        return matrix_of_queries(db, (query.sql for query in queries))

    def describe(self, name: str) -> str:
        """Return a feature's name in words, for a report."""
        prefix, _, value = name.partition(":")
        return f"{prefix}: {value}".replace("_", " ")

    def topic(self, name: str) -> str:
        """Return what a feature is about. Features with the same topic make one reason on a ward's list."""
        return name

    def reason(self, variable: "Variable", patient: "PatientRecord") -> str | None:
        """Tell a nurse what raises this patient's risk, or return None if there is nothing to point to."""
        return self.describe(variable.name) if variable.name in patient.features else None


def known_records(table: str, stay: str = "admission_id") -> str:
    """The one rule for time: a query for each row's records in `table` that were known by its index time.

    `stay` is `admission_id` for the records of the row's own stay, or `previous_id` for those of the one before it.
    """
    return f"""
        SELECT index_rows.row, index_rows.index_time, {table}.*
        FROM index_rows JOIN {table}
          ON {table}.admission_id = index_rows.{stay} AND {table}.known_at <= index_rows.index_time
    """


def episode_records(table: str) -> str:
    """A query for the records of each row's whole episode, whenever they became known. It is retrospective."""
    return f"""
        SELECT index_rows.row, {table}.* FROM index_rows JOIN {table} USING (admission_id)
        WHERE time <= episode_end AND (time >= anchor_time OR known_at > anchor_time)
    """


def earlier_stays(within: timedelta) -> str:
    """A query for each row's earlier stays that ended at most `within` before its own began."""
    return f"""
        SELECT index_rows.row, index_rows.index_time, earlier.admission_id, earlier.admit_time, earlier.discharge_time
        FROM index_rows JOIN admissions earlier
          ON earlier.patient_id = index_rows.patient_id AND earlier.admit_time < index_rows.admit_time
         AND earlier.discharge_time BETWEEN index_rows.admit_time - INTERVAL {within.days} DAY AND index_rows.admit_time
    """
