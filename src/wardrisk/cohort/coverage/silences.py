"""Find the stretches in a series of counts that are too quiet to be chance.

Two explanations are compared: the feed is live, though perhaps slow, or it is dead apart from a few stray records. For
Poisson counts the log likelihood ratio is a sum over time steps, so the likeliest gap is the run with the largest sum.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import log, log1p

import numpy as np

SLOW, DEAD = 0.7, 0.03  # shares of the usual rate; between them, a rate under about a fifth counts as dead
BEYOND_CHANCE = 9.0  # the log odds that a silence needs at one given place, which is about 10,000 to 1
WORTH_A_LOOK = 5.0
MANY = 1e9  # records, for a rate that is given and not learned
RECORDS_IN_A_BLOCK = 10  # over which the scatter of the counts is measured


@dataclass(frozen=True)
class Series:
    """One feed in one place. Both arrays have a column for each step, and a row for each kind of patient."""

    counts: np.ndarray
    exposure: np.ndarray
    seasons: list[np.ndarray]  # each gives every step a class, such as its hour of the day
    least_rate: float = 0  # to expect if there are no records to learn from


@dataclass(frozen=True)
class Habit:
    """How many records a feed usually has while it is live."""

    expected: np.ndarray  # records in each step
    scatter: float  # the counts' variance, as a multiple of Poisson's
    records: float  # that it was learned from
    live: np.ndarray  # the steps that it was learned from

    def evidence(self, expected: float, seen: float) -> float:
        """The log odds that a stretch is dead. A rate that was learned from few records says less."""
        due = self.records * log1p(expected / self.records) if self.records else 0
        return ((SLOW - DEAD) * due - seen * log(SLOW / DEAD)) / self.scatter


def quiet_stretches(series: Series) -> tuple[list[slice], Habit]:
    """Return the stretches worth a closer look, and the feed's habit outside them."""
    counts = series.counts.sum(axis=0)
    live = np.ones(len(counts), dtype=bool)
    for _ in range(3):  # each round learns the rate from the steps that the last one left live
        habit = learn_habit(series, live)
        weights = (SLOW - DEAD) * habit.expected - counts * log(SLOW / DEAD)
        stretches = [_out_to_the_nearest_records(run, counts) for run in heaviest_runs(weights, WORTH_A_LOOK)]
        left_live = np.ones(len(counts), dtype=bool)
        for stretch in stretches:
            left_live[stretch] = False
        if np.array_equal(live, left_live):
            break
        live = left_live
    return stretches, habit


def learn_habit(series: Series, live: np.ndarray) -> Habit:
    counts, exposure = series.counts * live, series.exposure * live
    rates = counts.sum(axis=1) / exposure.sum(axis=1).clip(min=1)
    expected, seen = rates @ series.exposure, counts.sum(axis=0)
    for season in series.seasons:  # one imagined record in each class keeps a sparse feed's factors near 1
        expected = expected * ((np.bincount(season, seen) + 1) / (np.bincount(season, expected * live) + 1))[season]
    if series.least_rate and not series.counts.any():
        return Habit(series.least_rate * series.exposure.sum(axis=0), 1, MANY, live)
    return Habit(expected, _scatter(seen[live], expected[live]), seen.sum(), live)


def heaviest_runs(weights: np.ndarray, least: float) -> Iterator[slice]:
    """Yield the run of steps with the largest sum, then those to either side of it, while their sums reach `least`.

    >>> sorted((run.start, run.stop) for run in heaviest_runs(np.array([3, -1, 3, -9, 1, -9, 4]), least=4))
    [(0, 3), (6, 7)]
    """
    totals, parts = np.append(0, np.cumsum(weights)), [(0, len(weights))]
    while parts:
        low, high = parts.pop()
        part = totals[low : high + 1]
        gains = part - np.minimum.accumulate(part)
        stop = int(gains.argmax())
        if gains[stop] >= least:
            start = int(part[:stop].argmin())
            yield slice(low + start, low + stop)
            parts += [(low, low + start), (low + stop, high)]


def _out_to_the_nearest_records(run: slice, counts: np.ndarray) -> slice:
    before, after = np.flatnonzero(counts[: run.start]), np.flatnonzero(counts[run.stop :])
    return slice(int(before[-1]) + 1 if len(before) else 0, run.stop + int(after[0]) if len(after) else len(counts))


def _scatter(seen: np.ndarray, expected: np.ndarray) -> float:
    """Pearson's dispersion over blocks of steps, less its standard error, with the wildest blocks reined in."""
    block = (np.cumsum(expected) // RECORDS_IN_A_BLOCK).astype(int)
    seen, expected = np.bincount(block, seen), np.bincount(block, expected)
    full = expected >= RECORDS_IN_A_BLOCK / 2
    if full.sum() < 2:
        return 1
    squares = np.sort((seen[full] - expected[full]) ** 2 / expected[full])
    return max(1, squares.clip(max=squares[int(0.95 * (len(squares) - 1))]).mean() / (1 + (2 / len(squares)) ** 0.5))
