"""Patients and their stays: who comes in, why, how ill, for how long, who dies and who comes back."""

import numpy as np
import pyarrow as pa
from scipy.special import expit, logit

from wardrisk.simulator.catalogue import CHRONIC, CITIES, REASONS, column
from wardrisk.simulator.draws import (
    DAY,
    HOUR,
    Array,
    Random,
    chance,
    lognormal,
    pick,
    records,
    repeated,
    rows,
    stack,
    words,
)
from wardrisk.sources.schema import DEATH

WARM_UP = 365 * DAY  # simulated before the opening, so that beds are full and readmissions steady from the first day
LONGEST_STAY = 90 * DAY

_RACES = {"White": 55, "Black": 28, "Hispanic": 8, "Asian": 4, "Other": 3, "Unknown": 2}
_SOURCES = ("Home", "Transfer from another hospital", "Outpatient clinic", "Nursing home")
_ARRIVALS_BY_HOUR = np.repeat([2, 2, 5, 6, 6, 6, 5, 3], 3)


def draw_stays(rng: Random, admissions: int, end: int) -> tuple[np.recarray, Array]:
    """Exactly `admissions` stays in order of admission, and which chronic conditions each has."""
    candidates = 50 + int(0.7 * admissions * (end + WARM_UP) / end)
    while True:
        patients, chronic = _draw_patients(rng, candidates)
        stays = _draw_histories(rng, patients, end)
        stays = stays[(stays.discharge > 0) & (stays.admit < end)]
        if len(stays) >= admissions:
            break
        candidates *= 2
    # Dropping whole patients leaves the rest a fair sample.
    kept = np.argsort(stays.patient, kind="stable")[:admissions]
    stays = stays[kept[np.argsort(stays.admit[kept], kind="stable")]]
    chronic = chronic[stays.patient]
    # Numbered by first visit, so that an identifier says nothing of what is to come.
    _, first, patient = np.unique(stays.patient, return_index=True, return_inverse=True)
    stays.patient[:] = np.argsort(np.argsort(first))[patient]
    return stays, chronic


def _draw_patients(rng: Random, size: int) -> tuple[np.recarray, Array]:
    reason = pick(rng, size, column(REASONS, "share"))
    usual_age = column(REASONS, "age")[reason]
    child = usual_age < 18
    age = rng.normal(usual_age, column(REASONS, "spread")[reason])
    age = np.where(child, age.clip(0, 17), 18 + np.abs(age - 18)).clip(max=104)
    frailty = (age - 57) / 28 + rng.normal(0, 0.7, size)
    chronic = np.column_stack(
        [~child & chance(rng, size, expit(logit(each.share) + each.slope * frailty)) for each in CHRONIC]
    )
    patients = records(
        patient=np.arange(size, dtype=np.int32),
        reason=reason,
        age=age.astype(np.float32),
        frailty=frailty.astype(np.float32),
        female=chance(rng, size, column(REASONS, "female")[reason]),
        race=pick(rng, size, list(_RACES.values())).astype(np.int8),
        city=pick(rng, size, 1 / np.arange(1, len(CITIES) + 1)).astype(np.int16),
    )
    return patients, chronic


def _draw_histories(rng: Random, patients: np.recarray, end: int) -> np.recarray:
    """Every patient's first stay, then the second of those who return, and so on."""
    unplanned = [each.share * (each.service in ("Medicine", "Cardiology")) for each in REASONS]
    day = rng.integers(-WARM_UP // DAY, end // DAY, len(patients))
    visits = []
    while len(patients):
        size = len(patients)
        admit = day * DAY + pick(rng, size, _ARRIVALS_BY_HOUR) * HOUR + rng.integers(HOUR, size=size)
        stays = _draw_one_stay_each(rng, patients, admit.astype(np.int32))
        visits.append(stays)
        odds = 0.65 * column(REASONS, "returns")[stays.reason] * np.exp(0.55 * stays.frailty)
        next_day = stays.discharge // DAY + 2 + lognormal(rng, size, 75, 1.1) % 330
        returns = chance(rng, size, (odds / (1 + odds)).clip(max=0.75)) & (next_day < end // DAY) & ~stays.dies
        patients.age += (next_day - day) / 365.25
        new_reason = chance(rng, size, 0.6) & (patients.age >= 19)
        patients.reason[:] = np.where(new_reason, pick(rng, size, unplanned), patients.reason)
        patients, day = patients[returns], next_day[returns]
    return stack(visits)


def _draw_one_stay_each(rng: Random, patients: np.recarray, admit: Array) -> np.recarray:
    """Draw a stay for each patient. In one without intensive care, `icu_start` and `icu_end` are the admission."""
    size, reason, frailty = len(patients), patients.reason, patients.frailty
    acuity = 0.25 * frailty + rng.normal(0, 0.9, size)
    icu = chance(rng, size, expit(logit(column(REASONS, "icu"))[reason] + acuity - 0.14))
    usual = column(REASONS, "days")[reason] * DAY * np.exp(0.22 * acuity + 0.1 * frailty)
    on_ward = lognormal(rng, size, usual, 0.65) + 2 * HOUR
    before_icu = icu * np.where(chance(rng, size, 0.7), 0, rng.random(size) * 0.6 * on_ward.clip(max=20 * DAY))
    in_icu = icu * lognormal(rng, size, 2.6 * DAY * np.exp(0.3 * acuity), 0.8).clip(2 * HOUR, 50 * DAY)
    icu_start = admit + before_icu.astype(np.int32)
    dies = chance(rng, size, expit(-5.3 + 0.8 * acuity + 0.7 * frailty + 1.7 * icu))
    dies_in_icu = dies & icu & chance(rng, size, 0.7)
    discharge = np.where(dies_in_icu, icu_start + in_icu, admit + (on_ward + in_icu).clip(max=LONGEST_STAY))
    from_nursing_home = chance(rng, size, expit(-4.2 + 1.5 * frailty))
    source = np.where(chance(rng, size, expit(-2.2 + 0.5 * acuity)), 1, 2 * chance(rng, size, 0.07))
    return records(
        **{name: patients[name] for name in patients.dtype.names or ()},
        admit=admit,
        discharge=discharge,
        dies=dies,
        icu_start=icu_start,
        icu_end=icu_start + in_icu,
        acuity=acuity.astype(np.float32),
        source=np.where(from_nursing_home, _SOURCES.index("Nursing home"), source).astype(np.int8),
        urgent=chance(rng, size, 0.12),
    )


def chart_admissions(stays: np.recarray) -> pa.Table:
    return rows(
        np.arange(len(stays)),
        admit_time=stays.admit,
        discharge_time=stays.discharge,
        age=stays.age.astype(np.int32),
        sex=words(("M", "F"), stays.female.astype(np.int8)),
        race=words(list(_RACES), stays.race),
        admission_type=words([*column(REASONS, "type"), "Urgent"], np.where(stays.urgent, len(REASONS), stays.reason)),
        admission_source=words(_SOURCES, stays.source),
        service=words([each.service for each in REASONS], stays.reason),
        city=words(CITIES, stays.city),
    )


def chart_deaths(stays: np.recarray) -> pa.Table:
    """Return the `death` events, each at the end of its stay."""
    stay = np.flatnonzero(stays.dies)
    return rows(stay, time=stays.discharge[stay], name=repeated(DEATH, len(stay)))
