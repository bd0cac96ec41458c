"""C. difficile: who falls ill, and whom they pass it to.

Infections are a branching (Hawkes) process. Some arise "unprompted", without an earlier one. Each adds hazard to
the later days of its unit and to its patient's later stays, and so may cause more.

A stay's true risk must not reveal its own outcome. Its hazard therefore leaves out every infection that descends from
the stay itself. Given all the other infections, the stay's own are a Poisson process, so that risk is exact.
"""

import numpy as np

from wardrisk.settings.simulator import Simulator
from wardrisk.simulator.course import Course, earliest
from wardrisk.simulator.draws import DAY, Array, Random, between, expand
from wardrisk.simulator.truth import Hazard
from wardrisk.simulator.wards import timeline

DAILY_HAZARD = 3.05e-4  # unprompted, for a patient of average frailty and severity with no risk factor
BROUGHT_IN = 3  # multiplies the hazard of the first day
SECONDARY_CASES = 0.25  # on its unit, from each infection
SHEDDING = 14 * DAY  # over which an infection's hazard to the unit fades to nothing
RECURRENCE = 0.02  # daily hazard on a readmission straight after an infection
RECURRENCE_FADES = 90 * DAY


def susceptibility(rng: Random, course: Course) -> Array:
    """Each day's relative hazard. Risk factors saturate: the tenth adds less than the first."""
    stays = course.stays
    constitution = 0.3 * stays.frailty + rng.normal(0, 0.4, len(stays))
    return np.exp(
        constitution[course.days.stay] + 0.25 * course.severity + 5 * np.tanh(course.lasting_effect("cdiff") / 5)
    )


def draw_infections(rng: Random, course: Course, susceptible: Array, settings: Simulator) -> Hazard:
    """Draw when each stay's first positive specimen is collected, and return that with each day's hazard."""
    days = course.days
    rate = DAILY_HAZARD * susceptible * np.where(days.number == 0, BROUGHT_IN, 1) / DAY
    contacts = _Contacts(course, susceptible, settings.days)
    usual = _spread(rng, contacts, days.start, rate)
    if settings.outbreak_from is None:
        return usual
    # An outbreak is a second process laid over the first, which therefore stays as it was.
    start = np.clip(settings.minutes_to("outbreak_from"), days.start, days.end)
    extra = _spread(rng, contacts, start, rate * (settings.outbreak_factor - 1))
    return Hazard(usual.daily + extra.daily, earliest(*map(np.append, usual.first_events, extra.first_events)))


class _Contacts:
    """Finds the days that an infection puts at risk."""

    def __init__(self, course: Course, susceptible: Array, period: int) -> None:
        self.days = days = course.days
        self.discharge = course.stays.discharge[days.stay]
        self.patient = course.stays.patient[days.stay]
        self.length = (days.end - days.start) / DAY
        exposure = susceptible * self.length
        # Dividing by the unit's usual exposure makes spread the same in a hospital of any size, and lets it die out.
        usual = np.bincount(days.unit, exposure * (days.start >= 0) * (days.start < period * DAY)) / period
        self.share = exposure / (usual.clip(min=1)[days.unit] * SHEDDING / DAY)
        self.by_unit = self._index(days.unit)
        self.by_patient = self._index(self.patient)

    def _index(self, owner: Array) -> tuple[Array, Array]:
        keys = timeline(owner, self.days.start)
        order = np.argsort(keys, kind="stable")
        return keys[order], order

    @staticmethod
    def _following(index: tuple[Array, Array], owner: Array, time: Array, span: int) -> tuple[Array, Array]:
        keys, order = index
        first, last = (np.searchsorted(keys, timeline(owner, time + after), "right") for after in (0, span))
        source, number = expand(last - first)
        return source, order[first[source] + number]

    def threatened(self, day: Array, time: Array) -> tuple[Array, Array, Array]:
        """List the days that these infections put at risk, as the infection, the day and the hazard added."""
        days = self.days
        source, near = self._following(self.by_unit, days.unit[day], time, SHEDDING)
        spread = SECONDARY_CASES * self.share[near] * 2 * (1 - (days.start[near] - time[source]) / SHEDDING)
        earlier, again = self._following(self.by_patient, self.patient[day], self.discharge[day], 365 * DAY)
        fading = np.exp((time[earlier] - days.start[again]) / RECURRENCE_FADES - days.number[again] / 7)
        relapse = RECURRENCE * fading * self.length[again] * np.where(days.number[again] == 0, BROUGHT_IN, 1)
        return np.append(source, earlier), np.append(near, again), np.append(spread, relapse)


def _spread(rng: Random, contacts: _Contacts, start: Array, rate: Array) -> Hazard:
    """Unprompted infections at `rate` a minute from each day's `start`, and every generation that follows them."""
    days = contacts.days
    hazard = rate * (days.end - start)
    day, _ = expand(rng.poisson(hazard))
    time = between(rng, start[day], days.end[day])
    lineage = days.stay[day][:, None]  # the chain of stays that led to each infection, ending with its own
    stays, times = [days.stay[day]], [time]
    while len(day):
        source, day, added = contacts.threatened(day, time)
        foreign = (lineage[source] != days.stay[day][:, None]).all(axis=1)
        source, day, added = source[foreign], day[foreign], added[foreign]
        hazard += np.bincount(day, added, len(days))
        infected, _ = expand(rng.poisson(added))
        day = day[infected]
        time = between(rng, days.start[day], days.end[day])
        lineage = np.column_stack([lineage[source[infected]], days.stay[day]])
        stays.append(days.stay[day])
        times.append(time)
    return Hazard(hazard, earliest(np.concatenate(stays), np.concatenate(times)))
