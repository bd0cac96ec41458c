"""The hidden course of every stay, from which both the record and the outcomes are drawn."""

from dataclasses import dataclass

import numpy as np

from wardrisk.simulator.catalogue import CHRONIC, CONDITIONS, FORMULARY, REASONS
from wardrisk.simulator.draws import DAY, HOUR, Array, Random, between, chance
from wardrisk.simulator.wards import in_force

Onsets = tuple[Array, Array]  # the stays that have something, and when it began in each


@dataclass
class Course:
    stays: np.recarray
    days: np.recarray
    conditions: list[Onsets]  # one for each of CONDITIONS
    orders: list[Onsets]  # one for each class of FORMULARY

    def effect(self, name: str) -> Array:
        """For each day, the sum of the catalogue's field `name` over the conditions and drugs in force."""
        onsets = [
            (stay, time, np.full(len(stay), effect))
            for entry, (stay, time) in zip(
                [*CONDITIONS, *FORMULARY.values()], self.conditions + self.orders, strict=True
            )
            if (effect := getattr(entry, name, 0))
        ]
        return in_force(self.days, *map(np.concatenate, zip(*onsets, strict=True)))

    def soon_after(self, rng: Random, stay: Array, time: Array, hours: int) -> Array:
        return between(rng, time, np.minimum(time + hours * HOUR, self.stays.discharge[stay]))


def draw_course(rng: Random, stays: np.recarray, chronic: Array, days: np.recarray) -> Course:
    on_admission = [np.flatnonzero(stays.reason == reason) for reason in range(len(REASONS))]
    on_admission += [np.flatnonzero(chronic[:, at]) for at in range(len(CHRONIC))]
    conditions = [(stay.astype(np.int32), stays.admit[stay]) for stay in on_admission] + _complications(rng, stays)
    course = Course(stays, days, conditions, [])
    course.orders = [_orders(rng, course, name) for name in FORMULARY]
    return course


def _complications(rng: Random, stays: np.recarray) -> list[Onsets]:
    icu = stays.icu_end > stays.icu_start
    proneness = np.exp(0.5 * stays.acuity + 0.3 * stays.frailty - np.where(icu, 0.55, 0.1))
    length = (stays.discharge - stays.icu_start) / np.where(icu, 10 * DAY, 4.5 * DAY)  # against the usual
    onsets = []
    for each in CONDITIONS[len(REASONS) + len(CHRONIC) :]:
        exposure = each.early + (1 - each.early) * length
        rate = np.where(icu, each.icu, each.share) * proneness * exposure
        stay = np.flatnonzero(chance(rng, len(stays), -np.expm1(-rate))).astype(np.int32)
        arrival = stays.icu_start[stay]
        # What happens only in intensive care has to begin there.
        later = between(rng, arrival, (stays.discharge if each.share else stays.icu_end)[stay])
        onsets.append((stay, np.where(chance(rng, len(stay), each.early / exposure[stay]), arrival, later)))
    return onsets


def _orders(rng: Random, course: Course, drug_class: str) -> Onsets:
    """Each stay's first order from a class: for a condition that calls for it, or for no recorded reason."""
    stays = course.stays
    stay = np.flatnonzero(chance(rng, len(stays), FORMULARY[drug_class].share)).astype(np.int32)
    admit = stays.admit[stay]
    later = between(rng, admit, stays.discharge[stay])
    needs = [(stay, np.where(chance(rng, len(stay), 0.8), admit, later))]
    for condition, (stay, onset) in zip(CONDITIONS, course.conditions, strict=True):
        if drug_class in condition.drugs:
            treated = chance(rng, len(stay), condition.drugs[drug_class])
            needs.append((stay[treated], onset[treated]))
    stay, time = earliest(*map(np.concatenate, zip(*needs, strict=True)))
    return stay, course.soon_after(rng, stay, time, hours=14)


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
