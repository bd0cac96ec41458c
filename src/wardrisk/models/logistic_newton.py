"""Truncated Newton steps along a path of C, for `C * sum(log loss) + |w|^2 / 2`.

A vector of parameters is the coefficients and then the intercept. The penalty makes the objective 1-strongly convex
in w, so the gradient g bounds what is left: the objective is within |g|^2 / 2 of its optimum.
"""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.exceptions import ConvergenceWarning

from wardrisk.models.logistic_design import Design

MAX_NEWTON_STEPS = 200
MAX_CG_STEPS = 2000
FORCING = 0.01  # the share of the squared residual that one Newton step may leave
ROUNDING = 1e-15


class Labels(NamedTuple):
    signs: np.ndarray  # 1 for a case and -1 for a non-case
    weights: np.ndarray


@dataclass(frozen=True)
class Point:
    """Parameters with their margins, which are linear in them and so never need a pass of their own."""

    parameters: np.ndarray
    margins: np.ndarray
    objective: float
    odds: np.ndarray  # of the less likely class, so that nothing overflows

    @classmethod
    def at(cls, parameters: np.ndarray, margins: np.ndarray, labels: Labels, C: float) -> "Point":
        sizes = np.abs(margins)
        odds = np.exp(-sizes)
        sizes -= labels.signs * margins
        loss = labels.weights @ np.log1p(odds) + labels.weights @ sizes / 2
        return cls(parameters, margins, C * loss + parameters[:-1] @ parameters[:-1] / 2, odds)

    def derivatives(self, labels: Labels, C: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the objective's first and second derivatives in each margin."""
        likelier = 1 / (1 + self.odds)
        rarer = self.odds * likelier
        costs, signs = C * labels.weights, labels.signs
        return -costs * signs * np.where(signs * self.margins > 0, rarer, likelier), costs * rarer * likelier


class Moments:
    """The columns' means and covariance, rows weighted by curvature. Unless `whole`, just the variances."""

    def __init__(self, design: Design, curvature: np.ndarray, whole: bool) -> None:
        self.whole = whole
        weights = curvature / curvature.sum()
        self.means = design.column_sums(weights)[:-1]
        # Each addition to the diagonal outweighs rounding, which could otherwise leave the covariance indefinite.
        if whole:
            gram = design.gram(weights)
            self.covariance = gram - np.outer(self.means, self.means) + np.diag(1e-11 * gram.diagonal())
        else:
            squares = self.means if design.values is None else design.column_sums(weights, squared=True)[:-1]
            self.covariance = (squares - self.means**2).clip(0) + 1e-14 * squares


class Preconditioner:
    """An approximate inverse Hessian, from the moments, which change slowly, and the current total curvature."""

    def __init__(self, moments: Moments, total: float) -> None:
        self.means, self.total = moments.means, total
        hessian = total * moments.covariance
        if moments.whole:
            self.divide = partial(cho_solve, cho_factor(hessian + np.eye(len(hessian))), check_finite=False)
        else:
            self.divide = partial(np.multiply, 1 / (hessian + 1))

    def __call__(self, gradient: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the preconditioned gradient, and two measures of how far the optimum w* still is.

        They are |g|^2 at the best intercept, and an estimate of |w - w*|^2.
        """
        centred = gradient[:-1] - self.means * gradient[-1]
        step = self.divide(centred)
        shift = gradient[-1] / self.total
        # The means may be out of date. That matters only while the intercept is wrong, so its error is weighted up.
        left = np.array([centred @ centred + 30 * shift * gradient[-1], step @ step])
        return np.append(step, shift - self.means @ step), left


class Solver:
    """Solves one problem at rising values of C, each from what the earlier ones found."""

    def __init__(self, design: Design, cases: np.ndarray, weights: np.ndarray, tolerance: float) -> None:
        self.design = design
        self.labels = Labels(np.where(cases, 1.0, -1.0), weights)
        self.tolerance = tolerance
        self.solved: list[tuple[float, Point]] = []
        self.whole: Moments | None = None
        self.products = 0  # Hessian products since `whole` was built, beyond the one that every step needs

    def solve(self, C: float) -> np.ndarray:
        """Return parameters within the tolerance, or as near to it as rounding allows."""
        point = self._start(C)
        precondition = None
        for _ in range(MAX_NEWTON_STEPS):
            slopes, curvature = point.derivatives(self.labels, C)
            coefs = point.parameters[:-1]
            gradient = self.design.column_sums(slopes)
            gradient[:-1] += coefs
            # Build the whole covariance once conjugate gradients have cost as much as building it would.
            # The first one helps most, so it is built at a third of that cost.
            if self.products > self.design.gram_cost / (1 if self.whole else 3):
                self.whole, self.products, precondition = Moments(self.design, curvature, whole=True), 0, None
            if precondition is None:
                moments = self.whole or Moments(self.design, curvature, whole=False)
                precondition = Preconditioner(moments, curvature.sum())
            enough = self.tolerance**2 * np.array([2 * point.objective, coefs @ coefs])
            if (precondition(gradient)[1] <= enough).all():
                break
            step, change = self._newton_step(gradient, curvature, precondition, enough)
            decrease = -gradient @ step
            point = self._line_search(point, step, change, decrease, C)
            if decrease <= ROUNDING * point.objective:
                break
        else:
            warnings.warn(f"The L2 fit did not converge at C={C:g}; rescale X.", ConvergenceWarning, stacklevel=2)
        self.solved = [*self.solved[-2:], (np.log(C), point)]
        return point.parameters

    def _start(self, C: float) -> Point:
        """Extrapolate the last solutions in log C, unless the very last is a better start."""
        if not self.solved:
            parameters = np.zeros(self.design.width + 1)
            signs, weights = self.labels
            parameters[-1] = np.log(weights[signs > 0].sum() / weights[signs < 0].sum())
            return Point.at(parameters, np.full(self.design.height, parameters[-1]), self.labels, C)
        knots, points = zip(*self.solved, strict=True)
        last = Point.at(points[-1].parameters, points[-1].margins, self.labels, C)
        if len(knots) == 1 or np.log(C) - knots[-1] >= 3 * np.diff(knots).min():
            return last
        shares = [np.prod([(np.log(C) - other) / (k - other) for other in knots if other != k]) for k in knots]
        parameters = np.dot(shares, [point.parameters for point in points])
        guess = Point.at(parameters, np.dot(shares, [point.margins for point in points]), self.labels, C)
        return guess if guess.objective < last.objective else last

    def _newton_step(
        self, gradient: np.ndarray, curvature: np.ndarray, precondition: Preconditioner, enough: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the step and its margins by conjugate gradients. scipy's `cg` would not keep the margins."""
        step, change = np.zeros_like(gradient), np.zeros_like(curvature)
        residual = -gradient
        direction, _ = precondition(residual)
        first = size = residual @ direction
        for _ in range(MAX_CG_STEPS):
            product, margins = self.design.gram_times(curvature, direction)
            product[:-1] += direction[:-1]
            length = size / (direction @ product)
            step += length * direction
            change += length * margins
            residual -= length * product
            preconditioned, left = precondition(residual)
            previous, size = size, residual @ preconditioned
            if size <= FORCING * first or (left <= enough / 2).all():
                break
            self.products += 1
            direction = preconditioned + size / previous * direction
        return step, change

    def _line_search(self, point: Point, step: np.ndarray, change: np.ndarray, decrease: float, C: float) -> Point:
        """Halve the step until it meets Armijo's condition, rounding allowed for."""
        for length in 0.5 ** np.arange(60):
            trial = Point.at(point.parameters + length * step, point.margins + length * change, self.labels, C)
            if trial.objective <= point.objective * (1 + 100 * ROUNDING) - 1e-4 * length * decrease:
                return trial
        return point
