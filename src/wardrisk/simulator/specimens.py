"""Stool tests and cultures as a laboratory reports them, and the treatment and code that follow a positive."""

import numpy as np
import pyarrow as pa

from wardrisk.simulator.course import Course, Onsets
from wardrisk.simulator.draws import (
    DAY,
    HOUR,
    Array,
    Random,
    between,
    chance,
    choose,
    lognormal,
    pick,
    repeated,
    rows,
    sample,
    words,
)
from wardrisk.simulator.orders import diagnoses

_ASSAYS = {  # test: its share, and how it reports a positive and a negative
    "C. difficile toxin PCR": (5, "Detected", "Not detected"),
    "Clostridioides difficile toxin B gene NAAT": (2, "POSITIVE", "NEGATIVE"),
    "Clostridium difficile toxin A/B EIA": (2, "Positive", "Negative"),
    "C diff toxin antigen": (1, "positive", "negative"),
}
_CULTURES = {"Blood culture": 5, "Urine culture": 4, "Sputum culture": 1, "MRSA screen": 2}
_TREATMENTS = {"vancomycin 125 mg capsule": 6, "fidaxomicin 200 mg tablet": 2, "metronidazole 500 mg tablet": 2}


def chart_infections(rng: Random, course: Course, susceptible: Array, infections: Onsets) -> dict[str, pa.Table]:
    """Stool tests, their treatment and their code.

    Every stay draws what it would need if infected, so that one stay's infection changes no other stay's record.
    """
    stays, days = course.stays, course.days
    # Diarrhoea of other causes strikes the same kind of patient, and is tested too.
    other = sample(rng, days, 0.007 * susceptible**0.6 * (days.end - days.start) / DAY)
    stay = np.append(np.arange(len(stays)), other.stay)
    # A row for each stay's positive test, dated at discharge if it has none; then the other tests, which stop there.
    time = np.append(stays.discharge, between(rng, other.start, other.end))
    infected, collected = infections
    time[infected] = collected
    size, positive = len(stay), np.arange(len(stay)) < len(stays)
    sent = time < np.where(positive, stays.discharge[stay], time[stay])
    reported = time + 2 * HOUR + lognormal(rng, size, 14 * HOUR, 0.6)

    shares, positives, negatives = zip(*_ASSAYS.values(), strict=True)
    assay = pick(rng, size, shares)
    tests = [*_ASSAYS, "C. difficile GDH antigen"]
    results = [*positives, *negatives, "Cancelled", "Indeterminate"]
    mishap = np.where(positive, 0, pick(rng, size, (88, 5, 2, 5)))  # none, cancelled, indeterminate, a screen alone
    result = np.choose(
        mishap, [assay + len(_ASSAYS) * ~positive, len(results) - 2, len(results) - 1, results.index("Positive")]
    )
    test = np.where(mishap == 3, len(_ASSAYS), assay)

    on_suspicion = chance(rng, size, np.where(positive, 0.3, 0.08))
    treated_at = np.where(on_suspicion, time, reported) + rng.integers(10, 3 * HOUR, size)
    treated = sent & (positive | on_suspicion) & (treated_at < stays.discharge[stay])
    drug = np.where(on_suspicion, 0, pick(rng, size, list(_TREATMENTS.values())))[treated]
    coded = stay[sent & positive & chance(rng, size, 0.85)]
    return {
        "microbiology": rows(
            stay[sent],
            time=time[sent],
            test=words(tests, test[sent]),
            result=words(results, result[sent]),
            result_time=reported[sent],
        ),
        "medications": rows(
            stay[treated],
            time=treated_at[treated],
            name=words(list(_TREATMENTS), drug),
            route=repeated("PO", len(drug)),
        ),
        "diagnoses": diagnoses(coded, repeated("008.45", len(coded)), time[coded] < stays.admit[coded] + 2 * DAY),
    }


def chart_cultures(rng: Random, course: Course) -> pa.Table:
    """Other microbiology, whose positives must not be taken for the outcome."""
    days = course.days
    odds = np.where(days.number == 0, 0.2, 0.03) * np.exp(0.5 * course.stays.acuity[days.stay])
    sent = sample(rng, days, odds / (1 + odds))
    time = between(rng, sent.start, sent.end)
    return rows(
        sent.stay,
        time=time,
        test=choose(rng, len(sent), _CULTURES),
        result=choose(rng, len(sent), {"Negative": 85, "Positive": 15}),
        result_time=time + lognormal(rng, len(sent), 2 * DAY, 0.3),
    )
