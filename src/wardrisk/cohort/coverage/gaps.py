"""Find the periods in which a feed was dead, in the whole hospital or on one unit."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime
from math import log
from typing import NamedTuple

import numpy as np
import pandas as pd

from wardrisk.cohort.coverage.feed_records import FeedRecords
from wardrisk.cohort.coverage.feeds import Feed, as_exported, feed_in_words
from wardrisk.cohort.coverage.lost_tests import Absence, Testing, is_lost
from wardrisk.cohort.coverage.occupancy import HOUR, Clock, Occupancy, Visits
from wardrisk.cohort.coverage.silences import BEYOND_CHANCE, Habit, Series, quiet_stretches
from wardrisk.database import Connection, another_connection, literal
from wardrisk.settings.study import Study

COLUMNS = {
    "feed": "str",
    "unit": "str",  # null for the whole hospital
    "start": "datetime64[us]",
    "end": "datetime64[us]",
    "from_the_start": "bool",  # the feed had not yet begun, so the gap also covers all earlier times
    "still_open": "bool",
    "partial": "bool",  # only some of the outcome's tests are missing
    "expected": "float64",
    "seen": "int64",
}
SHORTEST_GAP = 3 * HOUR
LATE_OR_EARLY = 2 * HOUR  # a round of tests may move by this much without any being lost
MOST_STRAGGLERS = 0.05  # of the expected cases, in a gap of a table that holds only cases
LEAST_UNIT_RATE = 0.3  # of the hospital's, to expect on a unit with no records of a feed that should be everywhere


class Silence(NamedTuple):
    steps: slice
    expected: float
    seen: int
    partial: bool = False


def no_gaps() -> pd.DataFrame:
    return pd.DataFrame(columns=list(COLUMNS)).astype(COLUMNS)


def find_gaps(db: Connection, feeds: Iterable[Feed], since: datetime, until: datetime) -> pd.DataFrame:
    """Return a row with `COLUMNS` for each gap, judged by the records of `since` to `until` that were known by `until`.

    The dates must be true ones. A gap reaches from the last record before it to the first record after it.
    """
    clock = Clock(since, until)
    if not clock.size:
        return no_gaps()
    occupancy, feeds, rows = Occupancy(db, clock), list(feeds), []
    schemas = db.sql("SELECT current_setting('search_path')").fetchall()[0][0]

    def gaps_of(feed: Feed) -> list[tuple[str | None, Silence]]:
        with another_connection(db) as cursor:
            cursor.execute(f"SET search_path = {literal(schemas)}")  # so that it sees the same tables as `db`
            return list(_feed_gaps(cursor, FeedRecords.read(cursor, as_exported(cursor, feed), occupancy)))

    with ThreadPoolExecutor(2) as pool:  # one feed is read while another is judged
        found = list(pool.map(gaps_of, feeds))
    for feed, silences in zip(feeds, found, strict=True):
        for unit, (steps, expected, seen, partial) in silences:
            start, end = clock.time(steps.start - 1), clock.time(steps.stop + 1)
            edges = steps.start == 0, steps.stop == clock.size
            rows.append((feed.name, unit, start, end, *edges, partial, round(expected, 1), seen))
    gaps = pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)
    return gaps.sort_values(["feed", "start", "unit"], na_position="first", ignore_index=True)


def gaps_in_words(gaps: pd.DataFrame, study: Study) -> list[str]:
    """Word each gap, as in "No lab results on MICU 1 from 2024-03-01 06:00 to 2024-03-03 12:00"."""
    sentences = []
    for gap in gaps.to_dict("records"):
        start, end = f"{gap['start']:%Y-%m-%d %H:%M}", f"{gap['end']:%Y-%m-%d %H:%M}"
        if gap["still_open"]:
            when = "at any time" if gap["from_the_start"] else f"since {start}"
        else:
            when = f"before {end}" if gap["from_the_start"] else f"from {start} to {end}"
        amount = "Too few" if gap["partial"] else "Almost no" if gap["seen"] else "No"
        where = "" if pd.isna(gap["unit"]) else f" on {gap['unit']}"
        sentences.append(f"{amount} {feed_in_words(gap['feed'], study)}{where} {when}")
    return sentences


def _feed_gaps(db: Connection, records: FeedRecords) -> Iterator[tuple[str | None, Silence]]:
    occupancy, feed = records.occupancy, records.feed
    unit_of_record = occupancy.unit_at(records.stay, records.time)
    beds = occupancy.weighted_beds(unit_of_record)
    series = records.series(beds)
    stretches, habit = quiet_stretches(series)
    judge = _Judge(records, habit)
    live = np.ones(occupancy.clock.size, dtype=bool)
    for silence in judge.silences(stretches, series, habit, occupancy.stays):
        live[silence.steps] = False
        yield None, silence
    if feed.other_tests:
        for silence in _lost_tests(db, records, beds, live.copy(), judge):
            live[silence.steps] = False
            yield None, silence
    if not feed.by_unit:
        return

    least_rate = LEAST_UNIT_RATE * habit.expected.sum() / max(series.exposure.sum(), 1) * feed.on_every_unit
    records_by_unit = occupancy.positions_by_unit(unit_of_record)
    for number, unit in enumerate(occupancy.units):
        on_unit = records[records_by_unit[number]].series(occupancy.unit_beds[number])
        on_unit = Series(on_unit.counts * live, on_unit.exposure * live, on_unit.seasons, least_rate)
        stretches, unit_habit = quiet_stretches(on_unit)
        if stretches:
            visits = occupancy.unit_spells[number]
            for silence in judge.silences(stretches, on_unit, unit_habit, visits, places=len(occupancy.units)):
                yield unit, silence


class _Judge:
    """Decides which of a feed's quiet stretches are gaps."""

    def __init__(self, records: FeedRecords, habit: Habit) -> None:
        self.feed, self.clock = records.feed, records.occupancy.clock
        self.chances = max(len(records.time), 1)  # a silence could have begun after any record
        # Some patients have no records for reasons of their own, so one patient's silence can only say so much.
        stays = records.occupancy.stays
        due = self._due(stays, habit.expected * habit.live) >= 3
        silent = due & (np.bincount(records.stay, minlength=len(due)) == 0)
        self.most_from_a_patient = -log((silent.sum() + 1) / (due.sum() + 10))

    def silences(
        self, stretches: list[slice], series: Series, habit: Habit, visits: Visits, places: int = 1
    ) -> Iterator[Silence]:
        counts, margin = series.counts.sum(axis=0), LATE_OR_EARLY // self.clock.step
        for steps in stretches:
            expected, seen = habit.expected[steps].sum(), int(counts[steps].sum())
            at_an_end = steps.start == 0 or steps.stop == self.clock.size
            needed = BEYOND_CHANCE + log(places if at_an_end else max(self.chances, places))
            around = slice(max(steps.start - margin, 0), steps.stop + margin)
            if (
                habit.evidence(expected, seen) >= needed
                and (steps.stop - steps.start) * self.clock.step >= SHORTEST_GAP
                and habit.expected[around].sum() - counts[around].sum() >= expected / 2
                and not (self.feed.cases_only and seen > MOST_STRAGGLERS * expected)
                and self._evidence_of_patients(steps, habit, visits) >= needed
            ):
                yield Silence(steps, expected, seen)

    def _evidence_of_patients(self, steps: slice, habit: Habit, visits: Visits) -> float:
        if self.feed.per != "bed":
            return np.inf
        expected = np.zeros(self.clock.size)
        expected[steps] = habit.expected[steps]
        due = np.bincount(visits.stay, self._due(visits, expected))
        return due.clip(max=self.most_from_a_patient).sum()

    def _due(self, visits: Visits, expected: np.ndarray) -> np.ndarray:
        """Share out each step's expected records among the patients who were there."""
        so_far = np.append(0, np.cumsum(expected / self.clock.time_spent(visits.start, visits.end).clip(min=1)))
        steps = np.arange(len(so_far))
        return np.interp(visits.end, steps, so_far) - np.interp(visits.start, steps, so_far)


def _lost_tests(
    db: Connection, records: FeedRecords, beds: np.ndarray, live: np.ndarray, judge: _Judge
) -> Iterator[Silence]:
    """Find where one of the outcome's tests stops and no counted test takes over its work, as when it is renamed."""
    feed, occupancy, every = records.feed, records.occupancy, records.series(beds)
    tests = db.sql(f"SELECT test FROM ({feed.records}) GROUP BY test HAVING count(*) >= {BEYOND_CHANCE} ORDER BY test")
    for (test,) in tests.fetchall():
        one = replace(feed, records=f"FROM ({feed.records}) WHERE test = {literal(test)}")
        series = FeedRecords.read(db, one, occupancy).series(beds * live)
        series = replace(series, counts=series.counts * live)
        stretches, habit = quiet_stretches(series)
        for steps, missing, _, _ in judge.silences(stretches, series, habit, occupancy.stays):
            testing = Testing.during(steps, every, live)
            if is_lost(db, feed, occupancy.clock, Absence(test, steps, missing, testing)):
                yield Silence(steps, testing.expected, testing.seen, partial=True)
