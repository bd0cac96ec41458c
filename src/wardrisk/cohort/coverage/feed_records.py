"""A feed's records over a period, counted by step against the patients who could have had them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wardrisk.cohort.coverage.feeds import Feed
from wardrisk.cohort.coverage.occupancy import Occupancy
from wardrisk.cohort.coverage.silences import Series
from wardrisk.database import Connection, literal

# A patient counts once in a step, since a panel of twenty results is no more evidence than one. Where a table holds
# only cases they count once in a stay, since one wound is charted again and again.
RECORDS = """
    SELECT stay, time, delay FROM (
        SELECT admission_id, {first_time} AS time, {first_known} - {first_time} AS delay
        FROM ({records}) r WHERE r.time >= {origin} AND r.time < {end} AND known_at <= {until}
        GROUP BY admission_id {and_step}
    ) JOIN watched_stays USING (admission_id)
"""


@dataclass(frozen=True)
class FeedRecords:
    feed: Feed
    occupancy: Occupancy
    stay: np.ndarray
    time: np.ndarray
    reported: np.ndarray  # for each step, the share of its records that would be known by the period's end

    @classmethod
    def read(cls, db: Connection, feed: Feed, occupancy: Occupancy) -> Self:
        clock = occupancy.clock
        query = RECORDS.format(
            records=feed.records,
            first_time=clock.sql("min(r.time)"),
            first_known=clock.sql("min(known_at)"),
            origin=f"{literal(clock.origin)}::TIMESTAMP",
            end=f"{literal(clock.time(clock.size))}::TIMESTAMP",
            until=f"{literal(clock.until)}::TIMESTAMP",
            and_step="" if feed.cases_only else f", {clock.step_number('r.time')}",
        )
        stay, time, delay = map(np.asarray, db.sql(query).fetchnumpy().values())
        order = np.argsort(stay)  # finding each record's bed is several times as quick in the order of the stays
        # Delays are rounded up and waits down, so that a result is not missed before it is due.
        delays = np.bincount(np.ceil(delay).clip(0, clock.size).astype(int), minlength=clock.size + 1)
        waited = np.arange(clock.size)[::-1]
        reported = np.cumsum(delays)[waited] / max(len(delay), 1)
        return cls(feed, occupancy, stay[order], time[order], reported if len(delay) else np.ones(clock.size))

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return replace(self, stay=self.stay[chosen], time=self.time[chosen])

    def series(self, beds: np.ndarray) -> Series:
        clock, stays = self.occupancy.clock, self.occupancy.stays
        steps = self.time.astype(int)
        if self.feed.per == "bed":
            later = self.time >= stays.first_day_ends[self.stay]
            counts = np.bincount(later * clock.size + steps, minlength=2 * clock.size).reshape(2, -1)
            return Series(counts, beds * self.reported, clock.seasons)
        if self.feed.per == "discharge":
            ends = stays.end[(stays.end >= 0) & (stays.end < clock.size)]
            exposure = np.bincount(ends.astype(int), minlength=clock.size)
        else:
            exposure = np.ones(clock.size, dtype=int)
        return Series(np.bincount(steps, minlength=clock.size)[None], (exposure * self.reported)[None], clock.seasons)
