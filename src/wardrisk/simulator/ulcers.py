"""Pressure injuries: immobility, the Braden scale that measures it, and the wounds and codes that follow."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from scipy.special import expit

from wardrisk.simulator.course import Course, Onsets, earliest, soon_after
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
from wardrisk.simulator.orders import diagnoses
from wardrisk.simulator.truth import Hazard
from wardrisk.sources.schema import BRADEN_SUBSCALES

DAILY_HAZARD = 1.62e-3  # of stage 2 or worse, in the ICU, for a patient of average immobility with no risk factor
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
    own = 0.4 * stays.frailty + rng.normal(0, 0.6, len(stays))
    return own[days.stay] + 0.3 * course.severity + course.current_effect("immobility") + 1.2 * days.icu


def chart_braden(rng: Random, course: Course, immobility: Array) -> pa.Table:
    """An assessment on most days, and on nearly all in the ICU. Some are late and a few are incomplete."""
    stays, days = course.stays, course.days
    due = chance(rng, len(days), np.where(days.icu, 0.95, 0.85))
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


def draw_ulcers(rng: Random, course: Course, immobility: Array) -> tuple[Hazard, dict[str, pa.Table]]:
    """The hazard of a charted injury of stage 2 or worse, and the rows that record injuries of every kind."""
    stays, days = course.stays, course.days
    skin = 0.15 * stays.frailty + rng.normal(0, 0.4, len(stays))
    log_hazard = (
        skin[days.stay] + 0.15 * course.severity + 0.45 * immobility + 4 * np.tanh(course.current_effect("ulcer") / 4)
    )
    rate = DAILY_HAZARD * np.exp(log_hazard) * np.where(days.icu, 1, ON_A_WARD) / DAY

    def arising(multiple: float) -> Onsets:
        day, _ = expand(rng.poisson(multiple * rate * (days.end - days.start)))
        return earliest(days.stay[day], between(rng, days.start[day], days.end[day]))

    came_with = np.flatnonzero(chance(rng, len(stays), expit(-5.2 + 0.9 * immobility[days.number == 0])))
    found = soon_after(rng, stays, came_with, stays.admit[came_with], hours=12)
    injuries = stack(
        [
            _injuries(rng, (came_with, found), charted=0.85, coded=0.9, on_admission=True),
            _injuries(rng, arising(1), charted=1, coded=0.8),
            _injuries(rng, arising(0.25), charted=1, coded=0.3, stages=(1,)),
            _injuries(rng, arising(0.08), charted=0, coded=1),
        ]
    )
    # A deep tissue injury takes days to show, so one that arose in hospital is first seen as stage 2.
    too_soon = ~injuries.on_admission & (injuries.time <= stays.admit[injuries.stay] + 3 * DAY)
    injuries.stage[too_soon & (injuries.stage == list(_STAGES).index("deep tissue"))] = list(_STAGES).index("2")
    counted = injuries.charted & (injuries.stage > 0)
    hazard = Hazard(rate * (days.end - days.start), earliest(injuries.stay[counted], injuries.time[counted]))
    return hazard, {"wounds": _chart_wounds(injuries, stays), "diagnoses": _code_wounds(rng, injuries)}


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
