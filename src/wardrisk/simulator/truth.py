"""True risks: the chance of each outcome, given the hidden hazard of every day of the stay."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from wardrisk.simulator.course import Course, Onsets
from wardrisk.simulator.draws import DAY, HOUR, Array, repeated, rows
from wardrisk.simulator.wards import at_clock_time

ROUND = 7 * HOUR  # the clock time of the daily studies' predictions
HORIZON_DAYS = 7


@dataclass
class Hazard:
    """What the simulator knows about one outcome."""

    daily: Array  # the expected number of events on each day, spread evenly over it
    first_events: Onsets


def true_risks(course: Course, infection: Hazard, injury: Hazard, opening_clock: int) -> list[pa.Table]:
    """Return the risks at the shipped studies' index times. `opening_clock` is the time of day of `source.start`."""
    stays, days = course.stays, course.days
    later_day = days.number > 0
    a_day_into_icu = stays.icu_start + DAY
    still_in_icu = np.flatnonzero(stays.icu_end >= a_day_into_icu)
    rounds = at_clock_time(days, ROUND - opening_clock)
    in_hospital = rounds < days.end
    after_icu = in_hospital & (stays.icu_end > stays.icu_start)[days.stay] & (rounds >= a_day_into_icu[days.stay])
    return [
        _risks(course, "cdiff", infection, (days.stay[later_day], days.start[later_day])),
        _risks(course, "pressure_ulcer", injury, (still_in_icu, a_day_into_icu[still_in_icu])),
        _risks(course, "cdiff", infection, (days.stay[in_hospital], rounds[in_hospital]), HORIZON_DAYS),
        _risks(course, "pressure_ulcer", injury, (days.stay[after_icu], rounds[after_icu]), HORIZON_DAYS),
    ]


def _risks(course: Course, outcome: str, hazard: Hazard, moments: Onsets, horizon_days: int | None = None) -> pa.Table:
    """The chance of the outcome by discharge or within the horizon, at each moment when it has not yet happened."""
    first_event = np.full(len(course.stays), np.iinfo(np.int32).max)
    first_event[hazard.first_events[0]] = hazard.first_events[1]
    stay, time = moments
    at_risk = time < first_event[stay]
    stay, time = stay[at_risk], time[at_risk]
    end = course.stays.discharge[stay]
    if horizon_days:
        end = np.minimum(end, time + horizon_days * DAY)
        outcome = f"{outcome}_{horizon_days}d"
    expected = _cumulative(course, hazard, stay, end) - _cumulative(course, hazard, stay, time)
    return rows(stay, outcome=repeated(outcome, len(stay)), time=time, risk=-np.expm1(-expected))


def _cumulative(course: Course, hazard: Hazard, stay: Array, time: Array) -> Array:
    """The hazard up to each time, including that of every earlier stay, which cancels in a difference."""
    day = course.day_of(stay, time)
    start, end = course.days.start[day], course.days.end[day]
    return np.cumsum(hazard.daily)[day] - hazard.daily[day] * (end - time) / (end - start)
