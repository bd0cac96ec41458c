"""What a check finds, and the test that several of the checks share."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from wardrisk.cohort.coverage.silences import heaviest_runs

# A run must be this much likelier under a fault than by chance, as a natural logarithm: about 10^11 to 1.
EVIDENCE = 25
BEYOND_CHANCE = 1e-6
RARE = 0.005  # what happens to a smaller share of stays than this is worth a mark on its own
LEAST_STAYS = 10  # in a run, since one patient's records resemble each other


@dataclass(frozen=True)
class Fault:
    """Something wrong with one table. Its `words` quote nothing from one patient's records."""

    table: str
    words: str
    stays: pd.DataFrame | None = None  # `admission_id`, and the `time` from which it applies; None means everyone
    refuses: bool = False  # the list as a whole cannot be trusted


def day(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M}"


def odd_runs(is_odd: ArrayLike, chance: ArrayLike, under_fault: ArrayLike) -> list[slice]:
    """Find the stretches of a sequence in which far more items are odd than chance allows (Page's CUSUM test).

    `chance` and `under_fault` are the probabilities that an item is odd in sound records and in faulty ones.

    >>> odd_runs([False] * 50 + [True] * 20 + [False, True, False, False], 0.1, 0.99)
    [slice(50, 70, None)]
    >>> odd_runs([False] * 50 + [True] * 5, 0.1, 0.99)
    []
    """
    sound, faulty = (np.clip(share, 1e-4, 1 - 1e-9) for share in (chance, under_fault))
    evidence = np.where(is_odd, np.log(faulty / sound), np.log((1 - faulty) / (1 - sound)))
    return list(heaviest_runs(evidence, EVIDENCE))
