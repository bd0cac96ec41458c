"""What a model learned, measured from each variable's part in the risks of a sample of rows.

It works in the same way for every kind of model, because it needs nothing but `RiskModel.parts`.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csc_array, vstack
from scipy.special import expit

from wardrisk.evaluation.masking import LARGEST_HIDDEN
from wardrisk.features.groups import group_of, is_number
from wardrisk.features.long_form import read_features
from wardrisk.features.matrix import FeatureMatrix
from wardrisk.outputs import Outputs
from wardrisk.report.formats import significant
from wardrisk.training.risk_model import RiskModel

SAMPLE_ROWS = 4000
STRETCHES, LONGEST_STRETCH = 8, 2500
ROWS_AT_ONCE = 1000
MOST_POINTS = 12


class Effect(NamedTuple):
    variable: str
    comparison: str  # in words, such as "2.1 or more against 0.7 or less"
    log_odds: float
    condition: str = ""  # the first side of the comparison in brief, such as "if high"; nothing for an indicator


@dataclass(frozen=True)
class Sample:
    """The features of a few thousand of a study's rows, on which effects are measured."""

    features: FeatureMatrix
    patients: np.ndarray  # a number for each row's patient

    @classmethod
    def of(cls, outputs: Outputs, rows: pd.DataFrame) -> "Sample":
        """Take rows from a few evenly spaced stretches, so that most of a large file of features is never read."""
        stretches = [part[:LONGEST_STRETCH] for part in np.array_split(np.arange(len(rows)), STRETCHES)]
        positions = np.concatenate(stretches)
        chosen = rows.iloc[positions[:: -(-len(positions) // SAMPLE_ROWS)]]
        return cls(read_features(outputs.features, chosen), pd.factorize(chosen.patient_id)[0])

    def values(self, name: str) -> np.ndarray:
        """Return each row's value of a feature, with NaN where it is absent."""
        values = np.full(len(self.patients), np.nan)
        if (column := self._column_numbers.get(name)) is not None:
            entries = slice(*self._by_column.indptr[column : column + 2])
            values[self._by_column.indices[entries]] = self._by_column.data[entries]
        return values

    def is_enough(self, rows: np.ndarray) -> bool:
        """Whether these rows belong to enough patients for their mean to be shown."""
        return len(np.unique(self.patients[rows])) > LARGEST_HIDDEN

    def bands(self, name: str) -> list[np.ndarray]:
        """Sort the rows that have a number into rising bands of its value, each of enough patients."""
        values = self.values(name)
        measured = values[~np.isnan(values)]
        tops = np.unique(measured)
        if len(tops) > MOST_POINTS:
            tops = np.unique(np.quantile(measured, np.arange(1, MOST_POINTS + 1) / MOST_POINTS, method="lower"))
        bands, bottom = [], -np.inf
        for top in tops:
            band = (values > bottom) & (values <= top)
            if self.is_enough(band) and (top == tops[-1] or self.is_enough(values > top)):
                bands.append(band)
                bottom = top
        return bands

    @cached_property
    def _by_column(self) -> csc_array:
        return self.features.values.tocsc()

    @cached_property
    def _column_numbers(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.features.names)}


class Effects:
    """How far each topic moves a model's risks.

    A topic is one measurement or one drug, with all the variables that summarise it.
    """

    def __init__(self, model: RiskModel, sample: Sample, never_named: list[str]) -> None:
        self.model, self.sample, self.typical_log_odds = model, sample, model.typical_log_odds
        starts = range(0, len(sample.patients), ROWS_AT_ONCE)
        self._parts = vstack([model.parts(sample.features[start : start + ROWS_AT_ONCE]) for start in starts], "csc")
        self._names = [variable.name for variable in model.variables]
        self._topics: dict[str, list[int]] = defaultdict(list)
        for column, name in enumerate(self._names):
            if name not in never_named:
                self._topics[topic_of(name)].append(column)

    def strongest(self, most: int) -> list[Effect]:
        """Return the effects of the strongest topics, each measured along its own strongest variable."""
        variances = _variances(self._parts)
        effects = (
            self._effect(self._names[max(columns, key=variances.__getitem__)], self._sum(columns))
            for columns in self._strongest_topics
        )
        return list(islice(filter(None, effects), most))

    def strongest_numbers(self, among: int) -> list[str]:
        """Return the number that best explains each of the strongest topics' parts, beginning with the steepest."""
        explained = {}
        for columns in self._strongest_topics[:among]:
            part, names = self._sum(columns), [self._names[column] for column in columns]
            by_number = {name: _explained(part, self.sample.values(name)) for name in names if is_number(name)}
            if by_number:
                best = max(by_number, key=by_number.__getitem__)
                explained[best] = by_number[best]
        return sorted(explained, key=lambda name: -explained[name])

    def of_variable(self, name: str) -> Effect | None:
        """Return one variable's own effect. That of a rare indicator is read from the model, for a typical patient."""
        column = self._names.index(name)
        if (effect := self._effect(name, self._sum([column]))) or is_number(name):
            return effect
        others = {v.name: v.typical for v in self.model.variables if v.typical is not None and v.name != name}
        with_it, without = self.model.parts(FeatureMatrix.from_rows([others | {name: 1}, others])).sum(axis=1)
        return Effect(name, "yes against no, in a typical patient", with_it - without)

    def uses(self, name: str) -> bool:
        """Whether the model has any variable of the same topic."""
        return topic_of(name) in self._topics

    def risks(self, name: str, bands: list[np.ndarray]) -> np.ndarray:
        """Return a typical patient's risk, moved by the mean part of a variable's topic in each band of rows."""
        part = self._sum(self._topics[topic_of(name)])
        return expit(self.typical_log_odds + np.array([part[band].mean() for band in bands]))

    @cached_property
    def _strongest_topics(self) -> list[list[int]]:
        """The columns of each topic that matters at all, beginning with the one whose part varies most between rows."""
        topics = list(self._topics.values())
        columns, numbers = np.concatenate([[], *topics]), np.repeat(np.arange(len(topics)), list(map(len, topics)))
        members = csc_array((np.ones(len(columns)), (columns.astype(int), numbers)), (len(self._names), len(topics)))
        variances = _variances(self._parts @ members)
        return [topics[number] for number in np.argsort(-variances, kind="stable") if variances[number] > 1e-12]

    def _sum(self, columns: list[int]) -> np.ndarray:
        return self._parts[:, columns].sum(axis=1)

    def _effect(self, name: str, part: np.ndarray) -> Effect | None:
        """Return whichever comparison between two groups of rows explains the most of `part`."""
        best, most_explained = None, -1.0
        for comparison, condition, first, second in _comparisons(name, self.sample.values(name)):
            if self.sample.is_enough(first) and self.sample.is_enough(second):
                difference = part[first].mean() - part[second].mean()
                explained = difference**2 / (1 / first.sum() + 1 / second.sum())
                if explained > most_explained:
                    best, most_explained = Effect(name, comparison, difference, condition), explained
        return best


@lru_cache(maxsize=2**16)
def topic_of(name: str) -> str:
    group = group_of(name)
    return group.topic(name) if group else name


def _comparisons(name: str, values: np.ndarray) -> Iterator[tuple[str, str, np.ndarray, np.ndarray]]:
    """Yield the ways to compare rows by a variable: in words, in brief, and as the two groups of rows."""
    has = ~np.isnan(values)
    if not is_number(name):
        yield "yes against no", "", has, ~has
        return
    yield "recorded against not", "if recorded", has, ~has
    if len(np.unique(values[has])) < 2:
        return

    def at_least(edge: float) -> str:
        return significant(edge) + " or more" * bool((values > edge).any())

    def at_most(edge: float) -> str:
        return significant(edge) + " or less" * bool((values < edge).any())

    lowest, low, high, highest = np.quantile(values[has], [0.05, 0.2, 0.8, 0.95], method="nearest")
    if low == high:  # most rows share one value, so the rows on one side of it are compared with the rest
        above, below = values[values > high], values[values < low]
        low, high = (low, above.min()) if len(above) >= len(below) else (below.max(), high)
    yield f"{at_least(high)} against {at_most(low)}", "if high", values >= high, values <= low
    # These two serve a risk that changes only at one extreme.
    if highest > high:
        yield f"{at_least(highest)} against less", "if very high", values >= highest, values < highest
    if lowest < low:
        yield f"{at_most(lowest)} against more", "if very low", values <= lowest, values > lowest


def _explained(part: np.ndarray, values: np.ndarray) -> float:
    """Return the sum of squares of `part` between the fifths of a number's values, among the rows that have it."""
    part, values = part[~np.isnan(values)], values[~np.isnan(values)]
    if not len(values):
        return 0
    fifth = np.searchsorted(np.quantile(values, [0.2, 0.4, 0.6, 0.8]), values)
    return float((np.bincount(fifth, part - part.mean()) ** 2 / np.bincount(fifth).clip(min=1)).sum())


def _variances(parts: csc_array) -> np.ndarray:
    return parts.power(2).mean(axis=0) - parts.mean(axis=0) ** 2
