"""Where each patient lies: units, transfers and beds, and each stay cut into days."""

from heapq import heappop, heappush

import numpy as np
import pyarrow as pa

from wardrisk.simulator.catalogue import REASONS
from wardrisk.simulator.draws import DAY, Array, Random, between, chance, expand, records, rows, words
from wardrisk.simulator.stays import draw_stays

PATIENTS_A_UNIT = 22  # on average; a larger hospital has more units, not larger ones

_ICUS = {"Medicine": "MICU", "Cardiology": "CCU", "Neurology": "MICU", "Oncology": "MICU", "Pediatrics": "PICU"}
_WARDS = {"Cardiac surgery": "Cardiology", "Vascular surgery": "Surgery", "Trauma": "Surgery", "Gynecology": "Surgery"}
_KINDS, _KIND_OF = np.unique(
    [(_WARDS.get(each.service, each.service), _ICUS.get(each.service, "SICU")) for each in REASONS], return_inverse=True
)
_SAMPLE, _SAMPLE_SPAN = 10_000, 731 * DAY
_ICU_LEGS = np.array([False, True, True, False, True, False])


def draw_locations(rng: Random, stays: np.recarray, admissions: int, end: int) -> tuple[np.recarray, list[str]]:
    """Return each stay's spells, a spell being a time in one bed, and the names of the units."""
    spells, units = _draw_spells(rng, stays), _count_units(admissions, end)
    unit = (np.cumsum(units) - units)[spells.kind] + rng.integers(units[spells.kind])
    names = [f"{_KINDS[kind]} {number + 1}" for kind, number in zip(*expand(units), strict=True)]
    beds = assign_beds(unit, spells.start, spells.end)
    return records(stay=spells.stay, unit=unit, bed=beds, start=spells.start, end=spells.end, icu=spells.icu), names


def _count_units(admissions: int, end: int) -> Array:
    """How many units there are of each kind. A fixed sample sizes them, so that every seed has the same building."""
    rng = np.random.default_rng(0)
    sample = _draw_spells(rng, draw_stays(rng, _SAMPLE, _SAMPLE_SPAN)[0])
    in_span = sample.end.clip(0, _SAMPLE_SPAN) - sample.start.clip(0, _SAMPLE_SPAN)
    census = np.bincount(sample.kind, in_span, len(_KINDS)) / _SAMPLE * admissions / end
    return np.ceil(census / PATIENTS_A_UNIT).astype(int).clip(min=1)


def _draw_spells(rng: Random, stays: np.recarray) -> np.recarray:
    size, icu = len(stays), stays.icu_end > stays.icu_start
    # A stay has six legs, most of no length: ward, ICU, another ICU bed, ward, back to the ICU, another ward.
    icu_move = np.where(chance(rng, size, 0.08), between(rng, stays.icu_start, stays.icu_end), stays.icu_end)
    moves = chance(rng, size, np.where(icu, 0.07, 0.25)) & (stays.icu_end < stays.discharge)
    leaves_ward = np.where(moves, between(rng, stays.icu_end + 1, stays.discharge), stays.discharge)
    last_ward = np.where(icu, between(rng, leaves_ward, stays.discharge), leaves_ward)
    cuts = np.column_stack(
        [stays.admit, stays.icu_start, icu_move, stays.icu_end, leaves_ward, last_ward, stays.discharge]
    )
    stay, leg = np.nonzero(np.diff(cuts) > 0)
    start, stop, in_icu = cuts[stay, leg], cuts[stay, leg + 1], _ICU_LEGS[leg]
    return records(stay=stay, kind=_KIND_OF[stays.reason[stay], in_icu.astype(int)], start=start, end=stop, icu=in_icu)


def assign_beds(unit: Array, start: Array, end: Array) -> Array:
    """Give each spell the bed on its unit that has been free the longest, opening another if all are taken.

    >>> assign_beds(np.zeros(3, int), np.array([0, 5, 10]), np.array([8, 20, 30])).tolist()
    [0, 1, 0]
    """
    order = np.argsort(start, kind="stable")
    free_from: list[list[tuple[int, int]]] = [[] for _ in range(unit.max() + 1)]
    beds = np.empty(len(order), np.int32)
    taken = []
    for where, arrives, leaves in zip(unit[order].tolist(), start[order].tolist(), end[order].tolist(), strict=True):
        heap = free_from[where]
        bed = heappop(heap)[1] if heap and heap[0][0] < arrives else len(heap)
        heappush(heap, (leaves, bed))
        taken.append(bed)
    beds[order] = taken
    return beds


def cut_into_days(stays: np.recarray, locations: np.recarray) -> np.recarray:
    """Cut each stay into days of 24 h from admission (the last may be shorter), each with the unit where it began."""
    stay, number = expand(-((stays.admit - stays.discharge) // DAY))
    start = stays.admit[stay] + number * DAY
    spell = np.searchsorted(timeline(locations.stay, locations.start), timeline(stay, start), "right") - 1
    return records(
        stay=stay,
        number=number,
        start=start,
        end=np.minimum(start + DAY, stays.discharge[stay]),
        unit=locations.unit[spell].astype(np.int32),
        icu=locations.icu[spell],
    )


def timeline(owner: Array, time: Array) -> Array:
    """One number that sorts by owner and then by time."""
    return (owner.astype(np.int64) << 32) + time


def at_clock_time(days: np.recarray, minutes_after_midnight: Array | int) -> Array:
    """When the clock shows this time on each day. On a stay's last day that may be after the day's end."""
    return days.start + (minutes_after_midnight - days.start) % DAY


def daily_total(days: np.recarray, changes: list[tuple[Array, Array, float]]) -> Array:
    """For each day, the sum of its stay's changes up to the day's start. Each entry is stays, times and an amount."""
    stay, time, amount = map(
        np.concatenate, zip(*((stay, time, np.full(len(stay), amount)) for stay, time, amount in changes), strict=True)
    )
    first = np.flatnonzero(days.number == 0)
    counts = np.diff(first, append=len(days))
    number = -((days.start[first][stay] - time) // DAY)
    felt = number < counts[stay]
    steps = np.bincount((first[stay] + number)[felt], amount[felt], len(days))
    total = np.cumsum(steps)
    return total - np.repeat((total - steps)[first], counts)


def chart_locations(locations: np.recarray, units: list[str]) -> pa.Table:
    return rows(
        locations.stay,
        unit=words(units, locations.unit),
        start_time=locations.start,
        end_time=locations.end,
        icu=locations.icu,
        bed=words([f"{number + 1:02}" for number in range(locations.bed.max() + 1)], locations.bed),
    )
