"""Who was in hospital and on each unit over a period, as arrays. Times are counted in steps from the period's start."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np

from wardrisk.cohort.places import SPELLS
from wardrisk.database import Connection, literal

HOUR = timedelta(hours=1)
LONGEST_HOURLY_PERIOD = timedelta(days=63)  # a longer period is judged in steps of six hours

STAYS = """
    CREATE OR REPLACE TABLE watched_stays AS
    SELECT (row_number() OVER (ORDER BY admission_id) - 1)::INTEGER AS stay, admission_id, admit_time,
           coalesce(discharge_time, {until} + INTERVAL 1 DAY) AS left_at
    FROM admissions WHERE admit_time <= {until} AND left_at >= {since}
"""


@dataclass(frozen=True)
class Clock:
    """The whole steps within a period. Part of a step would mislead, since records bunch at some times of day."""

    since: datetime
    until: datetime

    @property
    def step(self) -> timedelta:
        return HOUR if self.until - self.since <= LONGEST_HOURLY_PERIOD else 6 * HOUR

    @property
    def origin(self) -> datetime:
        return self.since + (datetime.min - self.since) % self.step

    @property
    def size(self) -> int:
        return max((self.until - self.origin) // self.step, 0)

    @cached_property
    def seasons(self) -> list[np.ndarray]:
        """Each step's time of day and, if the period is long enough to show a weekly habit, its day of the week."""
        steps, a_day = (self.origin - datetime.min) // self.step + np.arange(self.size), 24 * HOUR // self.step
        return [steps % a_day, steps // a_day % 7][: 2 if self.until - self.since >= timedelta(weeks=3) else 1]

    def time(self, step: int) -> datetime:
        return min(max(self.origin + step * self.step, self.since), self.until)

    def sql(self, time: str) -> str:
        """SQL for a time as a number of steps."""
        return f"(epoch({time}) - epoch({literal(self.origin)}::TIMESTAMP)) / {self.step.total_seconds()}"

    def step_number(self, time: str) -> str:
        """SQL for the step that a time within the period falls in. Whole numbers are quicker to group by."""
        microseconds = self.step // timedelta(microseconds=1)
        return f"(epoch_us({time}) - epoch_us({literal(self.origin)}::TIMESTAMP)) // {microseconds}"

    def time_spent(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """For each step, how much of it the intervals cover in all.

        >>> Clock(datetime(2024, 1, 1), datetime(2024, 1, 1, 3)).time_spent(np.array([0.5, 1]), np.array([2, 9]))
        array([0.5, 2. , 1. ])
        """
        start = start.clip(0, self.size)
        times, signs = np.append(start, end.clip(start, self.size)), np.repeat([1.0, -1.0], len(start))
        steps = times.astype(int)
        whole = np.cumsum(np.bincount(steps, signs, self.size + 1))
        return (whole - np.bincount(steps, signs * (times - steps), self.size + 1))[: self.size].clip(min=0)


@dataclass(frozen=True)
class Visits:
    """Intervals that patients spent in a place, ordered by stay and time."""

    stay: np.ndarray
    start: np.ndarray
    end: np.ndarray
    first_day_ends: np.ndarray  # 24 h after admission; far more is ordered and measured before it than after

    def __getitem__(self, chosen: np.ndarray) -> "Visits":
        return Visits(self.stay[chosen], self.start[chosen], self.end[chosen], self.first_day_ends[chosen])

    def beds(self, clock: Clock) -> np.ndarray:
        """The beds filled at each step: one row for patients on their first day, and one for the others."""
        middle = self.first_day_ends.clip(self.start, self.end)
        return np.stack([clock.time_spent(self.start, middle), clock.time_spent(middle, self.end)])


class Occupancy:
    """Also adds the table `watched_stays`, which numbers the period's stays."""

    def __init__(self, db: Connection, clock: Clock) -> None:
        self.clock = clock
        since, until = (f"{literal(time)}::TIMESTAMP" for time in (clock.since, clock.until))
        db.execute(STAYS.format(since=since, until=until))
        first_day_ends = clock.sql("admit_time + INTERVAL 1 DAY")
        stays = db.sql(f"""
            SELECT stay, {clock.sql("admit_time")} AS start, {clock.sql("left_at")} AS "end",
                   {first_day_ends} AS first_day_ends
            FROM watched_stays ORDER BY stay
        """).fetchnumpy()
        self.stays = Visits(**stays)
        self.beds = self.stays.beds(clock)

        spells = db.sql(f"""
            SELECT unit, stay, {clock.sql("start_time")} AS start, {clock.sql("least(until, left_at)")} AS "end",
                   {first_day_ends} AS first_day_ends
            FROM ({SPELLS}) JOIN watched_stays USING (admission_id) WHERE NOT trip AND "end" > start
            ORDER BY stay, start, "end", unit
        """).df()
        numbers, names = spells.pop("unit").factorize(sort=True)
        self.unit_of_spell = numbers.astype(np.min_scalar_type(-len(names) - 2))  # small integers sort fastest
        self.units: list[str] = list(names)
        self.spells = Visits(**{str(name): column.to_numpy() for name, column in spells.items()})
        self.unit_spells = [self.spells[positions] for positions in self.positions_by_unit(self.unit_of_spell)]
        self.unit_beds = [spells.beds(clock) for spells in self.unit_spells]

    def positions_by_unit(self, unit_numbers: np.ndarray) -> list[np.ndarray]:
        """For each of `units`, the positions in `unit_numbers` that hold its number."""
        order = np.argsort(unit_numbers, kind="stable")
        return np.split(order, np.searchsorted(unit_numbers[order], np.arange(len(self.units))))[1:]

    def weighted_beds(self, unit_of_record: np.ndarray) -> np.ndarray:
        """The hospital's beds, each weighted by how many of a feed's records its unit has for a bed.

        Vital signs that are only charted in the ICU are then not missed while the ICU is empty.
        """
        on_no_unit = (self.beds - sum(self.unit_beds)).clip(min=0)
        places = np.stack([on_no_unit, *self.unit_beds])
        sizes, counts = places.sum(axis=(1, 2)), np.bincount(unit_of_record + 1, minlength=len(places))
        weights = (counts + 1) / (sizes * counts.sum() / max(sizes.sum(), 1) + 1)
        return np.tensordot(weights, places, 1)

    def unit_at(self, stay: np.ndarray, time: np.ndarray) -> np.ndarray:
        """The position in `units` of each stay's unit at a time within the period, or -1 where it was on none."""
        if not len(self.spells.stay):
            return np.full(len(stay), -1)
        stride = float(self.clock.size + 2)
        starts = self.spells.stay * stride + self.spells.start.clip(-0.5, self.clock.size + 1)
        found = np.searchsorted(starts, stay * stride + time, "right") - 1
        there = (self.spells.stay[found] == stay) & (time <= self.spells.end[found])
        return np.where(there, self.unit_of_spell[found], -1)
