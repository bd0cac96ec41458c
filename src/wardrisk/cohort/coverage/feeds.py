"""A feed is a stream of records that should keep arriving while there are patients."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from wardrisk.cohort.outcomes import outcome_of
from wardrisk.database import Connection
from wardrisk.errors import InputError
from wardrisk.settings.study import Study
from wardrisk.sources.schema import COLUMNS

OUTCOME_TESTING = "outcome"  # a feed of its own, since a renamed test leaves its table as busy as ever
DISCHARGES = "discharges"


@dataclass(frozen=True)
class Feed:
    name: str
    records: str  # a query for `admission_id`, `time` and `known_at`
    per: Literal["bed", "discharge", "hour"] = "bed"  # what the number of records grows with
    by_unit: bool = False  # a single unit's records can stop
    on_every_unit: bool = False  # so a unit that never has any is in a gap too
    cases_only: bool = False  # it records only cases, so a quiet period is a gap only if it is long and nearly empty
    other_tests: str | None = None  # where `records` also gives each `test`: the same query for those not counted


def table_feed(table: str) -> Feed:
    """The feed of an input table, or of `DISCHARGES`."""
    if table in ("admissions", DISCHARGES, "locations"):
        source, time = {
            "admissions": ("admissions", "admit_time"),
            DISCHARGES: ("admissions", "discharge_time"),
            "locations": ("locations", "start_time"),
        }[table]
        records = f"SELECT admission_id, {time} AS time, {time} AS known_at FROM {source}"
        return Feed(table, records, per="hour" if table == "admissions" else "bed")
    if table == "diagnoses":
        records = """
            SELECT admission_id, discharge_time AS time, known_at FROM diagnoses JOIN admissions USING (admission_id)
        """
        return Feed(table, records, per="discharge")
    cases_only = table in ("wounds", "events")
    records = f"SELECT admission_id, time, known_at FROM {table}"
    return Feed(table, records, by_unit=not cases_only, cases_only=cases_only)


def outcome_feed(study: Study) -> Feed:
    """The feed of the tests, charting or coding by which the study's outcome would be found."""
    outcome = outcome_of(study)
    if not outcome.dated:
        return Feed(OUTCOME_TESTING, outcome.testing, per="discharge")
    if outcome.records_negatives:
        return Feed(OUTCOME_TESTING, outcome.testing, by_unit=True, on_every_unit=True, other_tests=outcome.other_tests)
    return Feed(OUTCOME_TESTING, outcome.testing, cases_only=True)


def as_exported(db: Connection, feed: Feed) -> Feed:
    """Some sites export only their positive tests, and those must be judged as cases, not as testing."""
    if feed.on_every_unit and db.sql(f"SELECT avg(positive::INTEGER) > 0.5 FROM ({feed.records})").fetchall()[0][0]:
        return Feed(feed.name, feed.records, cases_only=True)
    return feed


def feeds_of(study: Study, tables: Iterable[str]) -> list[Feed]:
    """The outcome's testing and the feeds of `tables`, less those that `study.ignore_gaps` names."""
    names = (OUTCOME_TESTING, DISCHARGES, *COLUMNS)
    if unknown := set(study.ignore_gaps) - set(names):
        raise InputError(f"study.ignore_gaps holds {min(unknown)!r}. Choose from: {', '.join(names)}.")
    feeds = [outcome_feed(study), *map(table_feed, sorted(set(tables)))]
    return [feed for feed in feeds if feed.name not in study.ignore_gaps]


def feed_in_words(name: str, study: Study) -> str:
    """Name a feed so that it can follow the word "no", as in "no drug records"."""
    if name == OUTCOME_TESTING:
        return outcome_of(study).testing_in_words
    words = {
        "braden": "Braden scores",
        "diagnoses": "discharge codes",
        "labs": "lab results",
        "locations": "bed moves",
        "medications": "drug records",
        "microbiology": "microbiology results",
        "vitals": "vital signs",
        "wounds": "wound charting",
    }
    return words.get(name, name)
