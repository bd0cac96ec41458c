"""One of the outcome's tests has gone silent. Did another take over its work, or have its cases gone unrecorded?"""

from typing import NamedTuple, Self

import numpy as np

from wardrisk.cohort.coverage.feeds import Feed
from wardrisk.cohort.coverage.occupancy import Clock
from wardrisk.cohort.coverage.silences import Series, learn_habit
from wardrisk.database import Connection, literal

CLEARLY = 2.5  # standard deviations of the count of all the tests for the outcome
LARGE_SHORTFALL = 1 / 3  # of that count
MATERIAL_SHARE = 0.1  # of the specimens or of the cases, for a test's loss to be presumed

# A specimen is a patient's tests within one step. These are the specimens from outside the test's silence.
OWN_WORK = """
    SELECT count_if(has_it), count_if(only_it), count_if(is_case), count_if(is_case AND NOT found_by_others)
    FROM (
        SELECT bool_or(test = {test}) AS has_it, bool_and(test = {test}) AS only_it, bool_or(positive) AS is_case,
               bool_or(positive AND test != {test}) AS found_by_others, floor({step}) AS step
        FROM ({records}) WHERE admission_id IS NOT NULL GROUP BY admission_id, step
    ) WHERE step BETWEEN 0 AND {last_step} AND (step < {start} OR step >= {stop})
"""
STANDS_IN = """
    SELECT test FROM (SELECT test, {step} AS step FROM ({records})) WHERE step BETWEEN 0 AND {size} GROUP BY test
    HAVING abs(min(step) - {start}) <= {slack} AND abs(max(step) - {stop}) <= {slack}
       AND count(*) BETWEEN {missing} / 2 AND {missing} * 2
"""


class Testing(NamedTuple):
    """The count of all the outcome's tests over some steps, and the count that their usual rate predicts."""

    expected: float
    seen: int
    noise: float  # the standard deviation of the difference

    @classmethod
    def during(cls, steps: slice, every: Series, live: np.ndarray) -> Self:
        elsewhere = live.copy()
        elsewhere[steps] = False
        usual = learn_habit(every, elsewhere)
        expected, seen = (usual.expected * live)[steps].sum(), int((every.counts * live)[:, steps].sum())
        return cls(expected, seen, (usual.scatter * expected * (1 + expected / max(usual.records, 1))) ** 0.5)


class Absence(NamedTuple):
    test: str
    steps: slice
    missing: float  # how many of this test were due
    testing: Testing


def is_lost(db: Connection, feed: Feed, clock: Clock, absence: Absence) -> bool:
    """A test that matters is taken as lost unless the records show that a counted test took over."""
    expected, seen, noise = absence.testing
    shortfall, not_yet_begun = expected - seen, absence.steps.start == 0
    alone, of_cases = _own_work(db, feed, clock, absence)
    hole = absence.missing * alone  # what its loss would take from the count of all the tests

    if shortfall > max(absence.missing / 2, CLEARLY * noise, LARGE_SHORTFALL * expected * not_yet_begun):
        return True
    if shortfall > hole - 3 * noise and feed.other_tests and _stands_in(db, feed.other_tests, clock, absence):
        return True
    if not of_cases or _stands_in(db, feed.records, clock, absence):
        return False
    if not_yet_begun:  # laboratories do add tests, so here the likelier explanation wins
        return hole >= MATERIAL_SHARE * expected and shortfall > hole / 2
    matters = hole >= MATERIAL_SHARE * expected or of_cases >= MATERIAL_SHARE
    return matters and shortfall > min(hole / 2, hole - CLEARLY * noise)


def _own_work(db: Connection, feed: Feed, clock: Clock, absence: Absence) -> tuple[float, float]:
    """Return the share of the test's specimens that had no other verdict, and of all cases that it alone found."""
    query = OWN_WORK.format(
        test=literal(absence.test),
        records=feed.records,
        step=clock.sql("time"),
        last_step=clock.size - 1,
        start=absence.steps.start,
        stop=absence.steps.stop,
    )
    specimens, alone, cases, own_cases = (count or 0 for count in db.sql(query).fetchall()[0])
    return alone / max(specimens, 1), own_cases / max(cases, 1)


def _stands_in(db: Connection, records: str, clock: Clock, absence: Absence) -> bool:
    """Whether a test among `records` runs from one end of the silence to the other and no further, at its rate."""
    start, stop, missing = absence.steps.start, absence.steps.stop, absence.missing
    slack = (stop - start) * max(0.05, 8 / missing)
    step = clock.sql("time")
    query = STANDS_IN.format(
        records=records, step=step, size=clock.size, start=start, stop=stop, slack=slack, missing=missing
    )
    return bool(db.sql(query).fetchall())
