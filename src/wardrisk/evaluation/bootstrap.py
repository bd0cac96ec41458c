"""Intervals that resample patients. A resample is a count for each patient, so rows are sorted once and never copied.

>>> y = [0, 0, 1, 1] * 50
>>> bootstrap = Bootstrap(groups=range(200))
>>> new, old = bootstrap.judge(y, [0.1, 0.4, 0.4, 0.8] * 50), bootstrap.judge(y, [0.5] * 200)
>>> gain = new.auroc() - old.auroc()
>>> print(gain.value, gain.low > 0)
0.375 True
"""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from wardrisk.errors import InputError
from wardrisk.evaluation import kernels
from wardrisk.evaluation.arrays import as_column, as_flags, as_scores, ratio
from wardrisk.evaluation.calibration import fit_lines, log_odds
from wardrisk.evaluation.estimate import Estimate
from wardrisk.evaluation.masking import rate
from wardrisk.evaluation.metrics import log_losses, squared_errors
from wardrisk.evaluation.thresholds import CELLS, Confusion

BLOCK = 2**21  # the most sums that are held at once, when there can be a cell for every row


class Bootstrap:
    """`n` resamples, with replacement, of the groups (patients) that rows belong to. Holds `n` bytes a group."""

    def __init__(self, groups: ArrayLike, n: int = 1000, seed: int = 0) -> None:
        self.patients, labels = pd.factorize(as_column(groups, "groups"), sort=True)
        if n < 1 or not len(labels) or self.patients.min() < 0:
            raise InputError("A bootstrap needs at least one resample, at least one row and a group for every row.")
        self.counts = _draw_resamples(len(labels), n, seed)
        self.fingerprint = sha256(f"{n} {seed} ".encode() + self.patients.tobytes()).hexdigest()

    def weights(self, resample: int) -> np.ndarray:
        """Return how often each row occurs in one resample. Resamples are numbered from 0."""
        return self.counts[self.patients, resample + 1].astype(np.int64)

    def repeated(self, positions: np.ndarray) -> Self:
        """Return the same resamples for other rows, each of which belongs to the row at its position here."""
        other = copy(self)
        other.patients = self.patients[positions]
        return other

    def totals(self, cells: np.ndarray, size: int, among: np.ndarray | None = None) -> np.ndarray:
        """Count the rows in each of `size` cells, in the sample and in every resample. `among` marks those to use."""
        keys = self.patients * size + cells
        # A patient's rows in one cell are added up first, so that the work on resamples does not grow with rows.
        keys, rows = np.unique(keys if among is None else keys[among], return_counts=True)
        return kernels.totals(self.counts, keys // size, keys % size, rows[:, None].astype(float), size)

    def share(self, part: np.ndarray, among: np.ndarray) -> Estimate:
        """Estimate the share of the rows marked by `among` that are also marked by `part`, from rounded counts."""
        rest, marked = self.totals(part, 2, among)
        exact = Estimate(ratio(marked, marked + rest), self.fingerprint)
        return exact.moved_to(rate(marked[0], marked[0] + rest[0]))

    def alert_rates(self, cells: np.ndarray, among: np.ndarray | None = None) -> dict[str, Estimate]:
        """Estimate the rates of `Confusion`, by name, from rounded counts. `cells` comes from `confusion_cells`."""
        totals = self.totals(cells, CELLS, among)
        resampled, shown = Confusion.of_cells(totals), Confusion.of_cells(totals[:, 0]).rounded_rates()
        return {
            name: Estimate(getattr(resampled, name), self.fingerprint).moved_to(
                value, highest=np.inf if name == "number_needed_to_alert" else 1
            )
            for name, value in shown.items()
        }

    def judge(self, y: ArrayLike, risk: ArrayLike) -> "Resampled":
        """Sort one model's predictions, which are given in the order of `groups`, ready for any statistic."""
        y, risk = as_flags(y, length=len(self.patients)), as_scores(risk, len(self.patients))
        # Rows that tie on all three are interchangeable, so no sum depends on the caller's order.
        rows = np.lexsort((2 * self.patients + y, -risk))
        return Resampled(self, rows, self.patients[rows], y[rows], risk[rows])


@dataclass(frozen=True, eq=False)
class Resampled:
    """One model's predictions, in falling order of risk. Each method estimates one statistic."""

    bootstrap: Bootstrap
    rows: np.ndarray
    patients: np.ndarray
    y: np.ndarray
    risk: np.ndarray

    def subset(self, mask: ArrayLike) -> Self:
        """Keep the rows that a mask, in the order of `groups`, marks. The resamples stay the same."""
        kept = as_flags(mask, "mask", len(self.bootstrap.patients))[self.rows]
        return replace(self, rows=self.rows[kept], patients=self.patients[kept], y=self.y[kept], risk=self.risk[kept])

    def auroc(self) -> Estimate:
        return self._estimate(self._areas[0])

    def auroc_within(self, strata: np.ndarray) -> Estimate:
        """The AUROC over only those pairs of a case and a non-case that share a stratum, such as a day of stay.

        `strata` holds a whole number for each row, in the order of `groups`.
        """
        stratum = strata[self.rows]
        order = np.argsort(stratum, kind="stable")
        well_ordered, pairs = np.zeros((2, self.bootstrap.counts.shape[1]))
        for rows in np.split(order, np.flatnonzero(np.diff(stratum[order])) + 1):
            if self.y[rows].any():
                auroc, _, here = kernels.areas(
                    self.bootstrap.counts, self.patients[rows], self.y[rows], self.risk[rows]
                )
                well_ordered += np.nan_to_num(auroc) * here
                pairs += here
        return self._estimate(ratio(well_ordered, pairs))

    def auprc(self) -> Estimate:
        return self._estimate(self._areas[1])

    def brier(self) -> Estimate:
        return self._estimate(self._mean_losses[0])

    def log_loss(self) -> Estimate:
        return self._estimate(self._mean_losses[1])

    def calibration_slope(self) -> Estimate:
        return self._estimate(self._calibration_lines(free_slope=True)[1])

    def calibration_intercept(self) -> Estimate:
        """Estimate calibration in the large, which is the intercept when the slope is fixed at 1."""
        return self._estimate(self._calibration_lines(free_slope=False)[0])

    def roc(self, false_positive_rates: ArrayLike) -> Estimate:
        """Estimate the sensitivity at each false-positive rate, which gives the ROC curve and its pointwise band."""
        rates = np.asarray(false_positive_rates, dtype=float)
        if ((rates < 0) | (rates > 1)).any():
            raise InputError("A specificity or false-positive rate must be from 0 to 1.")
        counts, (non_cases, cases) = self.bootstrap.counts, self._classes
        rising, caught = np.argsort(rates), np.empty((len(rates), counts.shape[1]))
        # Rounding keeps 1 - 0.9 of ten non-cases from falling just short of one.
        false_alerts = np.outer(rates[rising], non_cases).round(6)
        caught[rising] = kernels.caught_at(counts, self.patients, self.y, self.risk, false_alerts)
        return self._estimate(ratio(caught, cases * (non_cases > 0)))

    @cached_property
    def _classes(self) -> np.ndarray:
        """The non-cases and the cases in each resample."""
        return self._totals(self.y.astype(np.int64), 2)

    @cached_property
    def _areas(self) -> tuple[np.ndarray, ...]:
        return kernels.areas(self.bootstrap.counts, self.patients, self.y, self.risk)

    @cached_property
    def _mean_losses(self) -> np.ndarray:
        values = [squared_errors(self.y, self.risk), log_losses(self.y, self.risk), np.ones(len(self.y))]
        patients, position = np.unique(self.patients, return_inverse=True)
        by_patient = np.column_stack([np.bincount(position, column) for column in values]).astype(float)
        sums = kernels.totals(self.bootstrap.counts, patients, np.zeros_like(patients), by_patient, 3)
        return ratio(sums[:2], sums[2])

    @cached_property
    def _on_knots(self) -> tuple[float, np.ndarray, np.ndarray]:
        """Return a spacing, knots that far apart in log odds, and the non-cases and cases shared out among them.

        A logistic fit needs only sums of smooth functions of the log odds. Cubic interpolation takes those from some
        dozens of knots, to about five digits, where the rows would need an exponential each in every resample.
        """
        x = log_odds(self.risk)
        spacing = float(np.clip(x.std() / 4, 1e-3, 0.25))
        below, t = np.divmod(x / spacing, 1)
        shares = np.column_stack(
            [-t * (t - 1) * (t - 2) / 6, (t * t - 1) * (t - 2) / 2, -t * (t + 1) * (t - 2) / 2, t * (t * t - 1) / 6]
        )
        knots = np.unique(np.unique(below)[:, None] + np.arange(-1, 3))
        sums = self._totals(np.searchsorted(knots, below - 1) + len(knots) * self.y, 2 * len(knots), shares)
        return spacing, knots * spacing, sums.reshape(2, len(knots), -1)

    def _calibration_lines(self, free_slope: bool) -> np.ndarray:
        """Fit each resample's calibration line on the knots of `_on_knots`, which is fast and nearly exact.

        The line of the sample itself, and any line too steep for the knots, is fitted exactly on the rows.
        """
        lines = np.full((2, self.bootstrap.counts.shape[1]), np.nan)
        if self.y.all() or not self.y.any():
            return lines
        x, level = np.unique(log_odds(self.risk), return_inverse=True)
        spacing, knots, (controls, cases) = self._on_knots
        exact = np.ones(lines.shape[1], dtype=bool)
        if len(x) > len(knots):
            lines[:] = fit_lines(knots, controls + cases, cases, free_slope)
            exact[1:] = np.abs(lines[1, 1:]) * spacing > 0.75
        for block in self._blocks(np.flatnonzero(exact), 4 * len(x)):
            sums = self._totals(2 * level + self.y, 2 * len(x), resamples=block)
            lines[:, block] = fit_lines(x, sums[::2] + sums[1::2], sums[1::2], free_slope)
        return lines

    def _totals(
        self, cells: np.ndarray, size: int, values: np.ndarray | None = None, resamples: np.ndarray | None = None
    ) -> np.ndarray:
        counts, patients = self.bootstrap.counts, self.patients
        if resamples is not None and len(resamples) < counts.shape[1]:
            counts, patients = np.ascontiguousarray(counts[np.ix_(patients, resamples)]), np.arange(len(patients))
        return kernels.totals(counts, patients, cells, np.ones((len(cells), 1)) if values is None else values, size)

    @staticmethod
    def _blocks(resamples: np.ndarray, cells: int) -> list[np.ndarray]:
        width = max(1, BLOCK // cells)
        return [resamples[start : start + width] for start in range(0, len(resamples), width)]

    def _estimate(self, values: np.ndarray) -> Estimate:
        return Estimate(values, self.bootstrap.fingerprint)


def _draw_resamples(patients: int, n: int, seed: int) -> np.ndarray:
    """Return counts by patient and resample. The first column is the sample itself, so one formula serves both."""
    rng = np.random.default_rng(seed)
    counts = np.ones((patients, n + 1), np.uint8)
    for start in range(1, n + 1, 64):
        block = np.zeros((min(64, n + 1 - start), patients), np.uint8)
        for resample in block:
            kernels.tally(rng.integers(patients, size=patients, dtype=np.uint32), resample)
        counts[:, start : start + 64] = block.T
    return counts
