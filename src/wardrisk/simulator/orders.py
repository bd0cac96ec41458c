"""Drugs, procedures and billing codes: the course of a stay as staff and coders write it down."""

import numpy as np
import pyarrow as pa

from wardrisk.simulator.catalogue import CONDITIONS, FORMULARY, System, code_weights, codes, products
from wardrisk.simulator.course import Course, Periods, soon_after
from wardrisk.simulator.draws import DAY, Array, Random, between, chance, expand, pick, repeated, rows, words

# Incidental codes leave out the outcomes' own, and the chapters that belong to one sex or to the newborn.
_INCIDENTAL_DIAGNOSES = [
    "240-255 260-389 401-599 680-706 708-739 780-799 V10-V15 V43-V46 V58",
    "001-007 009-173 190-217 223-232 740-751 753-759 800-999 E800-E999 V01-V09 V60-V87",
]
_INCIDENTAL_PROCEDURES = ["87.0-87.7 88 89.0-89.1 89.3-89.7 90-93 95 97 99.1-99.2", "00-59 76-86"]


def chart_medications(rng: Random, course: Course) -> pa.Table:
    names: list[str] = []
    routes: list[str] = []
    parts = []
    for drug_class, periods in zip(FORMULARY, course.treatments, strict=True):
        class_names, class_routes, weights = products(drug_class)
        chart = _daily_doses if FORMULARY[drug_class].days else _orders
        stay, time, product = chart(rng, periods, weights)
        parts.append((stay, time, len(names) + product))
        names += class_names
        routes += class_routes
    stay, time, product = map(np.concatenate, zip(*parts, strict=True))
    return rows(stay, time=time, name=words(names, product), route=words(routes, product))


def _daily_doses(rng: Random, periods: Periods, weights: Array) -> tuple[Array, Array, Array]:
    """One product for each period, with a row on every day that it is given."""
    period, day = expand(1 + (periods.end - periods.start) // DAY)
    return periods.stay[period], periods.start[period] + day * DAY, pick(rng, len(periods.stay), weights)[period]


def _orders(rng: Random, periods: Periods, weights: Array) -> tuple[Array, Array, Array]:
    """A row for each order: one or more products at first, and another now and then while the stay lasts."""
    stay, start, end = periods
    together = 1 + rng.poisson(0.6, len(stay))
    period, number = expand(together + rng.poisson(0.035 * (end - start) / DAY))
    at_first = np.minimum(start[period] + 5 * number, end[period])
    time = np.where(number < together[period], at_first, between(rng, start[period], end[period]))
    return stay[period], time, pick(rng, len(period), weights)


def chart_procedures(rng: Random, course: Course) -> pa.Table:
    """Procedures charted as they are done, and a few, without a time, that only the coders record."""
    stays = course.stays
    stay, _ = expand(rng.poisson(0.7, len(stays)))
    admit = stays.admit[stay]
    need = np.where(chance(rng, len(stay), 0.7), admit, between(rng, admit, stays.discharge[stay]))
    parts = [(stay, need, _draw_codes(rng, len(stay), "procedures", _INCIDENTAL_PROCEDURES))]
    for condition, (stay, onset, _) in zip(CONDITIONS, course.conditions, strict=True):
        for entry, share in condition.procedures.items():
            done = chance(rng, len(stay), share)
            parts.append((stay[done], onset[done], _draw_codes(rng, done.sum(), "procedures", [entry])))
    stay, need, code = map(np.concatenate, zip(*parts, strict=True))
    table = rows(stay, code=words(codes("procedures"), code), system=repeated("icd9", len(stay)))
    time = pa.array(soon_after(rng, stays, stay, need, hours=26), mask=chance(rng, len(stay), 0.08))
    return table.append_column("time", time)


def chart_diagnoses(rng: Random, course: Course) -> pa.Table:
    """The reason for each stay first, then most of its other conditions, then incidental findings."""
    stays = course.stays
    parts = []
    for condition, (stay, onset, _) in zip(CONDITIONS, course.conditions, strict=True):
        coded = chance(rng, len(stay), 1 if condition.kind == "reasons" else 0.85)
        code = _draw_codes(rng, coded.sum(), "diagnoses", condition.codes)
        parts.append((stay[coded], code, (onset == stays.admit[stay])[coded]))
    stay, _ = expand(rng.poisson(3 * np.exp(0.25 * stays.frailty)))
    parts.append((stay, _draw_codes(rng, len(stay), "diagnoses", _INCIDENTAL_DIAGNOSES), chance(rng, len(stay), 0.9)))
    stay, code, on_admission = map(np.concatenate, zip(*parts, strict=True))
    once = np.sort(np.unique(stay.astype(np.int64) * len(codes("diagnoses")) + code, return_index=True)[1])
    return diagnoses(stay[once], words(codes("diagnoses"), code[once]), on_admission[once])


def diagnoses(stay: Array, code: pa.Array, on_admission: Array) -> pa.Table:
    return rows(stay, code=code, system=repeated("icd9", len(stay)), present_on_admission=on_admission)


def rank_diagnoses(parts: list[pa.Table]) -> pa.Table:
    """Number each stay's diagnoses in the order given."""
    table = pa.concat_tables(parts).sort_by("stay")
    return table.add_column(3, "rank", pa.array(1 + expand(np.bincount(table["stay"].to_numpy()))[1]))


def _draw_codes(rng: Random, size: int, system: System, entries: list[str]) -> Array:
    positions, weights = code_weights(system, entries)
    return positions.astype(np.int32)[pick(rng, size, weights)]
