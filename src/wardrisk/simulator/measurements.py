"""Labs and vital signs, which reflect with noise how ill a patient is that day and which conditions they have."""

import numpy as np
import pyarrow as pa
from scipy.special import expit

from wardrisk.simulator.catalogue import CONDITIONS, MEASUREMENTS, Condition, Measurement, column
from wardrisk.simulator.course import Course, Onsets, Periods, soon_after
from wardrisk.simulator.draws import DAY, HOUR, Array, Random, chance, lognormal, looked_up, rows, words
from wardrisk.simulator.wards import at_clock_time

# A score is a value in standard deviations of healthy people, whose middle 95% make the reference range.
_BETWEEN_STAYS = 1.4  # the spread of a patient's own level, which holds through the stay
_BETWEEN_READINGS = 0.75
_CRITICAL = 7
_FINDINGS_FADE = 5 * DAY  # the time in which an acute condition's findings fall to 1/e

Findings = list[tuple[Condition, Periods]]  # the conditions that move one test


def chart_measurements(rng: Random, course: Course, table: str) -> pa.Table:
    """Each test on arrival, on the morning rounds if it is repeated, and when a new condition prompts it."""
    stays, tests = course.stays, MEASUREMENTS[table]
    everyone = np.arange(len(stays), dtype=np.int32)
    arrival = soon_after(rng, stays, everyone, stays.admit, hours=5 if table == "labs" else 1)
    mornings = _draw_mornings(rng, course, table)

    parts = []
    for at, (name, test) in enumerate(tests.items()):
        findings = [each for each in zip(CONDITIONS, course.conditions, strict=True) if name in each[0].findings]
        on_arrival = chance(rng, len(stays), test.share)
        draws = [(everyone[on_arrival], arrival[on_arrival])]
        if test.repeated:
            draws.append(mornings[test.repeated])
        for _, (stay, onset, _end) in findings:
            prompted = chance(rng, len(stay), np.where((onset == stays.admit[stay]) & on_arrival[stay], 0, 0.6))
            draws.append((stay[prompted], soon_after(rng, stays, stay[prompted], onset[prompted], hours=8)))
        stay, time = map(np.concatenate, zip(*draws, strict=True))
        own_level = _BETWEEN_STAYS * rng.standard_normal(len(stays), np.float32)
        own_level += test.drift * (0.55 * stays.frailty + 0.4)
        score = own_level[stay] + 0.75 * test.drift * course.severity[course.day_of(stay, time)]
        score += _shift(len(stays), name, findings, stay, time)
        parts.append((stay, time, np.full(len(stay), at, np.int8), *_read_out(rng, test, score)))

    stay, time, which, value, flag = map(np.concatenate, zip(*parts, strict=True))
    del parts
    turnaround = lognormal(rng, len(stay), 1.2 * HOUR, 0.8) if table == "labs" else 0
    return rows(
        stay,
        time=time,
        name=words(list(tests), which),
        value=value,
        units=words([test.units or None for test in tests.values()], which),
        flag=words((None, "low", "high", "critical"), flag),
        ref_low=looked_up(pa.array(column(tests.values(), "low"), pa.float64()), which),
        ref_high=looked_up(pa.array(column(tests.values(), "high"), pa.float64()), which),
        result_time=time + turnaround,
    )


def _draw_mornings(rng: Random, course: Course, table: str) -> dict[str, Onsets]:
    """Draw the times of the morning tests, for all units and for the ICU alone. Sicker patients get more labs."""
    days = course.days
    time = at_clock_time(days, rng.integers(4 * HOUR, 6 * HOUR + 30, len(days), np.int32))
    done = (time < days.end) & (time >= course.stays.admit[days.stay] + 6 * HOUR)
    if table == "labs":
        done &= days.icu | chance(rng, len(days), expit(1.2 + 0.7 * course.severity))
    in_icu = done & days.icu
    return {"daily": (days.stay[done], time[done]), "icu": (days.stay[in_icu], time[in_icu])}


def _shift(stays: int, test: str, findings: Findings, stay: Array, time: Array) -> Array:
    """How far the conditions begun by each time move a test. Several together move it by less than their sum."""
    squares = np.zeros(len(stay), np.float32)
    never = np.iinfo(np.int32).max
    for condition, periods in findings:
        onset = np.full(stays, never, np.int32)
        onset[periods.stay] = periods.start
        begun = np.flatnonzero(onset[stay] <= time)
        left = 1 if condition.kind == "chronic" else np.exp((onset[stay[begun]] - time[begun]) / _FINDINGS_FADE)
        shift = condition.findings[test] * left
        squares[begun] += shift * np.abs(shift)
    return np.sign(squares) * np.sqrt(np.abs(squares))


def _read_out(rng: Random, test: Measurement, score: Array) -> tuple[Array, Array]:
    """Values and their flags. Scores are on the scale of the square root, which skews values to the right."""
    score = score + _BETWEEN_READINGS * rng.standard_normal(len(score), np.float32)
    low, high = np.sqrt([test.low, test.high])
    root = ((low + high) / 2 + score * (high - low) / 4).clip(min=low / 4)
    value = (root**2).clip(max=test.ceiling).round(test.decimals)
    flag = (value < test.low) + 2 * (value > test.high).astype(np.int8)
    flag[(flag > 0) & (np.abs(score) > _CRITICAL)] = 3
    return value, flag
