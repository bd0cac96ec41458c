"""A statistic with its bootstrap interval."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from wardrisk.errors import InputError

TAIL = 0.025


@dataclass(frozen=True, eq=False)
class Estimate:
    """A number, or a curve, with its 95% percentile interval. Subtract two for their paired difference.

    Resamples in which the statistic is undefined, as with one class, are left out. If more than 2.5% of the
    resamples are undefined, the interval's ends are NaN.
    """

    values: np.ndarray = field(repr=False)  # along the last axis: the sample itself, then each resample
    resampling: str = field(repr=False)  # equal for estimates that can be paired
    hidden: bool = False  # whether the value is NaN because it rests on a hidden count

    @property
    def value(self) -> Any:
        return self.values[..., 0][()]

    @property
    def draws(self) -> np.ndarray:
        return self.values[..., 1:]

    @property
    def undefined(self) -> Any:
        """The share of resamples in which the statistic is undefined."""
        return np.isnan(self.draws).mean(axis=-1)

    @property
    def low(self) -> Any:
        return self._interval[0]

    @property
    def high(self) -> Any:
        return self._interval[1]

    @cached_property
    def _interval(self) -> np.ndarray:
        known = self.undefined <= TAIL
        ends = np.full((2, *known.shape), np.nan)
        if known.any():
            ends[:, known] = np.nanquantile(self.draws[known], [TAIL, 1 - TAIL], axis=-1)
        return ends

    def moved_to(self, value: Any, highest: float = 1) -> "Estimate":
        """Return the estimate for a rate that was computed from rounded counts, which is NaN if one was hidden.

        The interval moves with the value, because its middle would otherwise give the exact rate back.
        """
        value = np.asarray(value, dtype=float)
        values = (self.values + (value - self.value)[..., None]).clip(0, highest)
        values[..., 0] = value
        return Estimate(values, self.resampling, hidden=bool(np.isnan(value).all() and np.isfinite(self.value).any()))

    def __getitem__(self, point: int) -> "Estimate":
        """Return one point of a curve."""
        return Estimate(self.values[point], self.resampling)

    def __sub__(self, other: "Estimate") -> "Estimate":
        if self.resampling != other.resampling:
            raise InputError("A paired difference needs the same resamples: take both from one Bootstrap.")
        return Estimate(self.values - other.values, self.resampling, self.hidden or other.hidden)

    def __repr__(self) -> str:
        return f"Estimate({self.value}, low={self.low}, high={self.high})"
