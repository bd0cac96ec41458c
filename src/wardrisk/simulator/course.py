"""The hidden course of every stay, from which both the record and the outcomes are drawn."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wardrisk.simulator.catalogue import CHRONIC, COMPLICATIONS, CONDITIONS, FORMULARY, REASONS
from wardrisk.simulator.draws import DAY, HOUR, Array, Random, between, chance, lognormal
from wardrisk.simulator.wards import daily_total

Onsets = tuple[Array, Array]  # the stays that have something, and when it began in each

COMPLICATION_LASTS = 5 * DAY  # the median
SEVERITY_PER_COMPLICATION = 0.25
RECOVERY = -1.0  # the change in severity over a stay that ends with the patient alive
DECLINE = 2.0  # the change in severity over a stay that ends in death
WANDER = 0.3  # the standard deviation of each day's unexplained change in severity
WANDER_KEPT = 0.8  # the share of those changes that is still felt a day later


class Periods(NamedTuple):
    """When a condition is active or a drug is given. One stay's periods never overlap."""

    stay: Array
    start: Array
    end: Array


@dataclass
class Course:
    stays: np.recarray
    days: np.recarray
    conditions: list[Periods]  # one entry for each of CONDITIONS
    treatments: list[Periods]  # one entry for each class of FORMULARY
    severity: Array  # how ill the patient is on each day, in standard deviations of patients on admission

    def current_effect(self, name: str) -> Array:
        """For each day, the sum of the catalogue's field `name` over the conditions and drugs that are active."""
        return _total_while_active(self.days, self._effects(name))

    def lasting_effect(self, name: str) -> Array:
        """The same sum over every condition and drug so far in the stay, whether or not it has ended."""
        firsts = [(earliest(periods.stay, periods.start), effect) for periods, effect in self._effects(name)]
        return daily_total(self.days, [(stay, start, effect) for (stay, start), effect in firsts])

    def _effects(self, name: str) -> list[tuple[Periods, float]]:
        entries = zip([*CONDITIONS, *FORMULARY.values()], self.conditions + self.treatments, strict=True)
        return [(periods, effect) for entry, periods in entries if (effect := getattr(entry, name, 0))]

    @cached_property
    def _first_day(self) -> Array:
        return np.flatnonzero(self.days.number == 0).astype(np.int32)

    def day_of(self, stay: Array, time: Array) -> Array:
        """The position in `days` of the day that holds each time. The moment of discharge belongs to the last day."""
        elapsed = np.minimum(time, self.stays.discharge[stay] - 1) - self.stays.admit[stay]
        return self._first_day[stay] + elapsed // DAY


def soon_after(rng: Random, stays: np.recarray, stay: Array, time: Array, hours: int) -> Array:
    """A time within `hours` of each one given, and before discharge."""
    return between(rng, time, np.minimum(time + hours * HOUR, stays.discharge[stay]))


def draw_course(rng: Random, stays: np.recarray, chronic: Array, days: np.recarray) -> Course:
    on_admission = [np.flatnonzero(stays.reason == reason) for reason in range(len(REASONS))]
    on_admission += [np.flatnonzero(chronic[:, at]) for at in range(len(CHRONIC))]
    complications = _draw_complications(rng, stays)
    conditions = [Periods(stay.astype(np.int32), stays.admit[stay], stays.discharge[stay]) for stay in on_admission]
    conditions += complications
    treatments = [_draw_treatments(rng, stays, conditions, name) for name in FORMULARY]
    return Course(stays, days, conditions, treatments, _draw_severity(rng, stays, days, complications))


def _draw_complications(rng: Random, stays: np.recarray) -> list[Periods]:
    icu = stays.icu_end > stays.icu_start
    proneness = np.exp(0.5 * stays.acuity + 0.3 * stays.frailty - np.where(icu, 0.55, 0.1))
    relative_length = (stays.discharge - stays.icu_start) / np.where(icu, 10 * DAY, 4.5 * DAY)
    complications = []
    for each in COMPLICATIONS:
        exposure = each.early + (1 - each.early) * relative_length
        rate = np.where(icu, each.icu, each.share) * proneness * exposure
        stay = np.flatnonzero(chance(rng, len(stays), -np.expm1(-rate))).astype(np.int32)
        arrival = stays.icu_start[stay]
        # What happens only in intensive care, such as ventilation, has to begin and end there.
        last_moment = (stays.discharge if each.share else stays.icu_end)[stay]
        later = between(rng, arrival, last_moment)
        start = np.where(chance(rng, len(stay), each.early / exposure[stay]), arrival, later)
        end = np.minimum(start + lognormal(rng, len(stay), COMPLICATION_LASTS, 0.6), last_moment)
        complications.append(Periods(stay, start, end))
    return complications


def _draw_treatments(rng: Random, stays: np.recarray, conditions: list[Periods], name: str) -> Periods:
    """When a class of drugs is given: from the first need for it, and once more if a new need arises after it stops."""
    need_stay, need_time = _draw_needs(rng, stays, conditions, name)
    first = _treat(rng, stays, earliest(need_stay, need_time), name)
    stopped = stays.discharge.copy()
    stopped[first.stay] = first.end
    anew = need_time > stopped[need_stay]
    second = _treat(rng, stays, earliest(need_stay[anew], need_time[anew]), name)
    return Periods(*map(np.append, first, second))


def _draw_needs(rng: Random, stays: np.recarray, conditions: list[Periods], name: str) -> Onsets:
    """Each time that a class of drugs is called for, by a condition or for no recorded reason."""
    stay = np.flatnonzero(chance(rng, len(stays), FORMULARY[name].share)).astype(np.int32)
    admit = stays.admit[stay]
    later = between(rng, admit, stays.discharge[stay])
    needs = [(stay, np.where(chance(rng, len(stay), 0.8), admit, later))]
    for condition, (stay, onset, _) in zip(CONDITIONS, conditions, strict=True):
        if name in condition.drugs:
            treated = chance(rng, len(stay), condition.drugs[name])
            needs.append((stay[treated], onset[treated]))
    stay, time = map(np.concatenate, zip(*needs, strict=True))
    return stay, time


def _treat(rng: Random, stays: np.recarray, needs: Onsets, name: str) -> Periods:
    stay, time = needs
    start, end = soon_after(rng, stays, stay, time, hours=14), stays.discharge[stay]
    if usual_days := FORMULARY[name].days:
        end = np.minimum(start + lognormal(rng, len(stay), usual_days * DAY, 0.4), end)
    return Periods(stay, start, end)


def _draw_severity(rng: Random, stays: np.recarray, days: np.recarray, complications: list[Periods]) -> Array:
    """Severity starts at the stay's acuity and heads for recovery or death, with good days and setbacks on the way."""
    progress = (days.start - stays.admit[days.stay]) / (stays.discharge - stays.admit)[days.stay]
    change = np.where(stays.dies, DECLINE, RECOVERY - 0.5 * stays.acuity)
    setbacks = _total_while_active(days, [(periods, SEVERITY_PER_COMPLICATION) for periods in complications])
    severity = stays.acuity[days.stay] + progress * change[days.stay] + setbacks + _wander(rng, days)
    return severity.astype(np.float32)


def _wander(rng: Random, days: np.recarray) -> Array:
    """A first-order autoregressive series within each stay."""
    series = rng.normal(0, WANDER, len(days))
    has_next_day = np.append(days.number[1:] > 0, False)
    day = np.flatnonzero(days.number == 0)
    while len(day := day[has_next_day[day]] + 1):
        series[day] += WANDER_KEPT * series[day - 1]
    return series


def _total_while_active(days: np.recarray, effects: Iterable[tuple[Periods, float]]) -> Array:
    steps = []
    for (stay, start, end), effect in effects:
        steps += [(stay, start, effect), (stay, end, -effect)]
    return daily_total(days, steps)


def earliest(stay: Array, time: Array) -> Onsets:
    """Each stay's first time.

    >>> [part.tolist() for part in earliest(np.array([4, 2, 4]), np.array([30, 20, 10]))]
    [[2, 4], [20, 10]]
    """
    never = np.iinfo(np.int32).max
    first = np.full(stay.max(initial=0) + 1, never, np.int32)
    np.minimum.at(first, stay, time.astype(np.int32))
    found = np.flatnonzero(first < never).astype(np.int32)
    return found, first[found]
