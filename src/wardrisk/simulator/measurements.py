"""Labs and vital signs: noisy views of how ill a patient is, and of what with."""

import numpy as np
import pyarrow as pa

from wardrisk.simulator.catalogue import CONDITIONS, MEASUREMENTS, Measurement, column
from wardrisk.simulator.course import Course, Onsets
from wardrisk.simulator.draws import DAY, HOUR, Array, Random, between, chance, lognormal, rows, sample, words

_ROUTINE = 0.5  # the share from which a test is repeated through the stay
_NOISE = 1.6  # in standard deviations of the healthy, whose middle 95% make the reference range
_CRITICAL = 7
_REPEATS = {"labs": 0.07, "vitals": 0.12}  # the chance of a routine set on a later ward day; three times it in the ICU


def chart_measurements(rng: Random, course: Course, table: str) -> pa.Table:
    stays, days, tests = course.stays, course.days, MEASUREMENTS[table]
    everyone = np.arange(len(stays), dtype=np.int32)
    arrival = course.soon_after(rng, everyone, stays.admit, hours=5 if table == "labs" else 1)
    later = sample(rng, days, (days.number > 0) * _REPEATS[table] * (1 + 2 * days.icu))
    rounds = later.stay.copy(), between(rng, later.start, later.end)
    illness = 0.75 * stays.acuity + 0.55 * stays.frailty + 0.4

    parts = []
    for at, (name, test) in enumerate(tests.items()):
        first = chance(rng, len(stays), test.share)
        draws = [(everyone[first], arrival[first])] + [rounds] * (test.share >= _ROUTINE)
        findings = [
            (onsets, condition.findings[name])
            for condition, onsets in zip(CONDITIONS, course.conditions, strict=True)
            if name in condition.findings
        ]
        for (stay, onset), _ in findings:
            prompted = chance(rng, len(stay), np.where((onset == stays.admit[stay]) & first[stay], 0, 0.6))
            draws.append((stay[prompted], course.soon_after(rng, stay[prompted], onset[prompted], hours=8)))
        stay, time = map(np.concatenate, zip(*draws, strict=True))
        recovery = np.exp((stays.admit[stay] - time) / (14 * DAY))
        score = test.drift * illness[stay] * recovery + _shift(len(stays), findings, stay, time)
        parts.append((stay, time, np.full(len(stay), at, np.int8), *_read_out(rng, test, score)))

    stay, time, which, value, flag = map(np.concatenate, zip(*parts, strict=True))
    del parts
    turnaround = lognormal(rng, len(stay), 1.2 * HOUR, 0.8) if table == "labs" else 0
    return rows(
        stay,
        time=time,
        name=words(list(tests), which),
        value=value,
        flag=words((None, "low", "high", "critical"), flag),
        ref_low=column(tests.values(), "low").astype(float)[which],
        ref_high=column(tests.values(), "high").astype(float)[which],
        result_time=time + turnaround,
    )


def _shift(stays: int, findings: list[tuple[Onsets, int]], stay: Array, time: Array) -> Array:
    """How far the conditions begun by each time move a test. Several add up to less than their sum."""
    squares = np.zeros(len(stay), np.float32)
    for (affected, onset), shift in findings:
        since = np.full(stays, np.iinfo(np.int32).max, np.int32)
        since[affected] = onset
        squares[since[stay] <= time] += shift * abs(shift)
    return np.sign(squares) * np.sqrt(np.abs(squares))


def _read_out(rng: Random, test: Measurement, score: Array) -> tuple[Array, Array]:
    """Values and their flags. Scores are on the scale of the square root, which skews values to the right."""
    score = score + _NOISE * rng.standard_normal(len(score), np.float32)
    low, high = np.sqrt([test.low, test.high])
    root = ((low + high) / 2 + score * (high - low) / 4).clip(min=low / 4)
    value = (root**2).clip(max=test.ceiling).round(test.decimals)
    flag = (value < test.low) + 2 * (value > test.high).astype(np.int8)
    flag[(flag > 0) & (np.abs(score) > _CRITICAL)] = 3
    return value, flag
