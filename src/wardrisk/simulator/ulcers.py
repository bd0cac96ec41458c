"""Pressure injuries: immobility, the Braden scale that measures it, and the wounds and codes that follow."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from scipy.special import expit

from wardrisk.simulator.charting import diagnoses
from wardrisk.simulator.course import Course, Onsets, earliest
from wardrisk.simulator.draws import (
    DAY,
    HOUR,
    Array,
    Random,
    between,
    chance,
    choose,
    expand,
    pick,
    records,
    rows,
    stack,
    words,
)
from wardrisk.sources.schema import BRADEN_SUBSCALES

DAILY_HAZARD = 1.04e-3  # of stage 2 or worse, in the ICU, for a patient of average immobility with no risk factor
ON_A_WARD = 0.43  # multiplies it

_STAGES = {"1": "707.21", "2": "707.22", "3": "707.23", "4": "707.24", "unstageable": "707.25", "deep tissue": "707.25"}
_STAGE_SHARES = (0, 62, 10, 3, 10, 15)
_RECHARTED = 4 * DAY
_SITES = {"707.03": 50, "707.05": 18, "707.07": 18, "707.04": 5, "707.09": 9}
_SUBSCALES = {  # the score at average immobility, how far a unit of immobility lowers it, and the best score
    "sensory": (3.7, 0.45, 4),
    "moisture": (3.7, 0.25, 4),
    "activity": (2.8, 0.65, 4),
    "mobility": (3.3, 0.5, 4),
    "nutrition": (3.0, 0.3, 4),
    "friction": (2.7, 0.35, 3),
}


def draw_immobility(rng: Random, course: Course) -> Array:
    """For each day: 0 is the average inpatient and 3 a sedated, ventilated one."""
    stays, days = course.stays, course.days
    own = 0.4 * stays.frailty + 0.3 * stays.acuity + rng.normal(0, 0.6, len(stays))
    return own[days.stay] + course.effect("immobility") + 1.2 * days.icu


def chart_braden(rng: Random, course: Course, immobility: Array) -> pa.Table:
    """Daily in the ICU, and on admission and now and then on a ward. Some are late and a few incomplete."""
    stays, days = course.stays, course.days
    due = chance(rng, len(days), np.where(days.icu, 0.95, np.where(days.number == 0, 0.85, 0.15)))
    time = between(rng, days.start, np.minimum(days.start + 8 * HOUR, days.end))
    overlooked_until = np.where(chance(rng, len(stays), 0.03), stays.icu_start + 30 * HOUR, stays.admit)
    done = due & (time >= overlooked_until[days.stay])
    size = done.sum()
    seen = immobility[done] + rng.normal(0, 0.5, size)  # one nurse's impression colours every subscale
    scores = {}
    for name in BRADEN_SUBSCALES:
        usual, slope, best = _SUBSCALES[name]
        score = rng.normal(usual - slope * seen, 0.45).round().clip(1, best).astype(np.int8)
        scores[name] = pa.array(score, mask=chance(rng, size, 0.002))
    return rows(days.stay[done], time=time[done], **scores)


def draw_ulcers(rng: Random, course: Course, immobility: Array) -> dict[str, pa.Table]:
    """The wounds, their codes, and the true risk 24 h into each first ICU episode."""
    stays, days = course.stays, course.days
    skin = 0.15 * stays.frailty + 0.15 * stays.acuity + rng.normal(0, 0.4, len(stays))
    log_hazard = skin[days.stay] + 0.45 * immobility + 4 * np.tanh(course.effect("ulcer") / 4)
    rate = DAILY_HAZARD * np.exp(log_hazard) * np.where(days.icu, 1, ON_A_WARD) / DAY

    def arising(multiple: float) -> Onsets:
        day, _ = expand(rng.poisson(multiple * rate * (days.end - days.start)))
        return earliest(days.stay[day], between(rng, days.start[day], days.end[day]))

    came_with = np.flatnonzero(chance(rng, len(stays), expit(-5.2 + 0.9 * immobility[days.number == 0])))
    found = course.soon_after(rng, came_with, stays.admit[came_with], hours=12)
    injuries = stack(
        [
            _injuries(rng, (came_with, found), charted=0.85, coded=0.9, on_admission=True),
            _injuries(rng, arising(1), charted=1, coded=0.8),
            _injuries(rng, arising(0.25), charted=1, coded=0.3, stages=(1,)),
            _injuries(rng, arising(0.08), charted=0, coded=1),
        ]
    )
    outcomes = injuries.charted & (injuries.stage > 0)
    return {
        "wounds": _chart_wounds(injuries, stays),
        "diagnoses": _code_wounds(rng, injuries),
        "true_risks": _true_risks(course, rate, earliest(injuries.stay[outcomes], injuries.time[outcomes])),
    }


def _injuries(
    rng: Random,
    onsets: Onsets,
    charted: float,
    coded: float,
    stages: Sequence[float] = _STAGE_SHARES,
    on_admission: bool = False,
) -> np.recarray:
    """Injuries of one kind, given the chances that a nurse charts one and that a coder codes it."""
    stay, time = onsets
    return records(
        stay=stay.astype(np.int32),
        time=time,
        stage=pick(rng, len(stay), stages),
        charted=chance(rng, len(stay), charted),
        coded=chance(rng, len(stay), coded),
        on_admission=np.full(len(stay), on_admission),
    )


def _chart_wounds(injuries: np.recarray, stays: np.recarray) -> pa.Table:
    wound, number = expand(injuries.charted * (1 + (stays.discharge[injuries.stay] - injuries.time) // _RECHARTED))
    time = injuries.time[wound] + number * _RECHARTED
    return rows(injuries.stay[wound], time=time, stage=words(list(_STAGES), injuries.stage[wound]))


def _code_wounds(rng: Random, injuries: np.recarray) -> pa.Table:
    """A site and a stage for one injury a stay."""
    coded = np.flatnonzero(injuries.coded)
    stay, first = np.unique(injuries.stay[coded], return_index=True)
    coded = coded[first]
    codes = choose(rng, len(stay), _SITES), words(list(_STAGES.values()), injuries.stage[coded])
    return pa.concat_tables(diagnoses(stay, code, injuries.on_admission[coded]) for code in codes)


def _true_risks(course: Course, rate: Array, first_injury: Onsets) -> pa.Table:
    stays, days = course.stays, course.days
    index_time = stays.icu_start + DAY
    remaining = np.bincount(days.stay, rate * (days.end - np.clip(index_time[days.stay], days.start, days.end)))
    at_risk = stays.icu_end >= index_time
    injured, time = first_injury
    at_risk[injured[time <= index_time[injured]]] = False
    return rows(np.flatnonzero(at_risk), time=index_time[at_risk], risk=-np.expm1(-remaining[at_risk]))
