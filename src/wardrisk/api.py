"""Studies from Python: run or load one, take its rows to another library, and judge that library's risks."""

import hashlib
from collections.abc import Sequence
from contextlib import chdir
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csc_array

from wardrisk.errors import InputError
from wardrisk.evaluation.arrays import as_probabilities
from wardrisk.features.groups import is_number
from wardrisk.features.long_form import read_features
from wardrisk.features.matrix import KEY, FeatureMatrix
from wardrisk.files import read_json, read_typed
from wardrisk.outputs import Outputs
from wardrisk.settings.settings import Settings
from wardrisk.training.summary import Training
from wardrisk.training.validation import Validation

PARTS = ("train", "validation")
YOURS = "yours"  # the column of `evaluate` that holds the caller's model
PAIRED_METRICS = ("auroc", "auprc", "brier")
MOST_DENSE_CELLS = 100_000_000  # scikit-learn would copy a larger table into more than 0.8 GB


def run(study: str, overrides: Sequence[str] = (), workspace: str | Path = ".") -> "LoadedStudy":
    """Do what `wardrisk run study=STUDY OVERRIDES...` does in a workspace, and load the result."""
    from wardrisk.commands.run import run_jobs

    if isinstance(overrides, str):
        raise InputError(f"overrides must be a list, with one KEY=VALUE in each item, such as [{overrides!r}].")
    if any(override.startswith("-") for override in overrides):
        raise InputError("wardrisk.run runs one study, and takes no flags. To sweep, call it once for each setting.")
    with chdir(workspace):
        (outputs,) = run_jobs([f"study={study}", *overrides])
    return load(outputs.study, workspace)


def load(study: str, workspace: str | Path = ".") -> "LoadedStudy":
    """Open what the last run of a study left in a workspace. Nothing is run or changed."""
    outputs = Outputs(study, Path(workspace).resolve())
    if not all(path.exists() for path in (outputs.cohort, outputs.split, outputs.features)):
        raise InputError(
            f"The study {study!r} has not been run in {outputs.workspace}. "
            f"Call wardrisk.run({study!r}), or name its folder with workspace=."
        )
    return LoadedStudy(outputs)


class LoadedStudy:
    """A study's outputs as they were when it was loaded. A later run does not change them."""

    def __init__(self, outputs: Outputs) -> None:
        self.name, self._outputs = outputs.study, outputs
        self._cohort = pd.read_parquet(outputs.cohort)
        split = pd.read_parquet(outputs.split)
        self._parts = {part: self._cohort.merge(split.loc[split.part == part, KEY], on=KEY) for part in PARTS}
        self._features_digest = _digest(outputs.features)  # the features are too large to read before they are needed
        self._trained = all(path.exists() for path in (outputs.predictions, outputs.metrics, outputs.training))
        if self._trained:
            self._predictions = pd.read_parquet(outputs.predictions)
            self._metrics = pd.DataFrame(read_json(outputs.metrics))
            self._training = read_typed(outputs.training, Training)
            self._seed = read_typed(outputs.settings, Settings).seed if outputs.settings.exists() else Settings.seed

    def __repr__(self) -> str:
        sizes = " and ".join(f"{len(rows):,} {part} rows" for part, rows in self._parts.items())
        return f"<study {self.name}: {sizes}>"

    @property
    def cohort(self) -> pd.DataFrame:
        """One row for each prediction, with its patient and its label, as in `cohort.parquet`."""
        return self._cohort.copy()

    @property
    def predictions(self) -> pd.DataFrame:
        """Each model's risk for each validation row, as in `predictions.parquet`."""
        self._require_models()
        return self._predictions.copy()

    @property
    def metrics(self) -> pd.DataFrame:
        """The figures of `metrics.json`, with a row for each metric and a column for each model."""
        self._require_models()
        return self._metrics.copy()

    def rows(
        self, part: str, features: Sequence[str] = ("*",), sparse: bool | None = None
    ) -> tuple[pd.DataFrame, pd.Series]:
        """Return the features and labels of "train" or "validation", indexed by admission and index time.

        Both parts get the same columns: the features that some training row has and that match one of the names or
        `*` patterns in `features`. An absent indicator is 0 and an absent number is NaN. Unless `sparse` says
        otherwise, the columns are sparse only if the training table would be very large.
        """
        if part not in PARTS:
            raise InputError(f"part must be 'train' or 'validation', and is {part!r}.")
        training = self._read_features("train")
        names = _matching(training.present_names(), [features] if isinstance(features, str) else features)
        if sparse is None:
            sparse = training.shape[0] * len(names) > MOST_DENSE_CELLS
        matrix = training if part == "train" else self._read_features(part)
        labels = self._parts[part].set_index(KEY).outcome.astype(int)
        return pd.DataFrame(_columns(matrix, names, sparse), copy=False).set_axis(labels.index), labels

    def evaluate(self, risks: ArrayLike | pd.DataFrame, threshold: float | None = None) -> pd.DataFrame:
        """Judge risks for the validation rows as the study's own models were judged, on the same resamples.

        The result is laid out like `metrics`, with the given risks in the column "yours". Under each of the study's
        models, `auroc_difference` and its like are yours minus that model's. Alerts are counted at `threshold`, which
        by default is that of the model that cross-validation chose.
        """
        self._require_models()
        if threshold is None:
            threshold = self._training.models[self._training.best].threshold
        elif not 0 <= threshold <= 1:
            raise InputError(f"threshold is a risk, from 0 to 1, and is {threshold}.")
        validation = Validation(self._parts["validation"], self._seed)
        yours = validation.judge(self._in_validation_order(risks))
        your_estimates = yours.estimates(threshold)
        columns = {YOURS: yours.metrics(threshold) | {"threshold": threshold}}
        for model, predictions in self._predictions.groupby("model", sort=False):
            theirs = validation.judge(self._in_validation_order(predictions)).estimates(threshold)
            columns[model] = figures = self._metrics[model].to_dict()
            for metric in PAIRED_METRICS:
                gap, name = your_estimates[metric] - theirs[metric], f"{metric}_difference"
                figures |= {name: gap.value, f"{name}_low": gap.low, f"{name}_high": gap.high}
        return pd.DataFrame(columns)

    def _in_validation_order(self, risks: ArrayLike | pd.DataFrame) -> np.ndarray:
        """Match risks to rows by admission and index time where they have those, and otherwise by position."""
        wanted = pd.MultiIndex.from_frame(self._parts["validation"][KEY])
        if isinstance(risks, pd.DataFrame) and {*KEY, "risk"} <= set(risks.columns):
            risks = risks.set_index(KEY).risk
        if isinstance(risks, pd.Series) and risks.index.names == KEY:
            if risks.index.has_duplicates:
                raise InputError("The risks name some rows more than once. Give one model's risks at a time.")
            if missing := len(wanted.difference(risks.index)):
                raise InputError(f"{missing:,} of the {len(wanted):,} validation rows have no risk. Predict every row.")
            risks = risks.reindex(wanted)
        if np.shape(risks) != (len(wanted),):
            raise InputError(
                f"Expected one risk for each of the {len(wanted):,} validation rows, and got the shape "
                f"{np.shape(risks)}. From predict_proba, take the column [:, 1]."
            )
        return as_probabilities(risks)

    def _read_features(self, part: str) -> FeatureMatrix:
        if _digest(self._outputs.features) != self._features_digest:
            raise InputError(
                f"The study's features have changed since it was loaded. Call wardrisk.load({self.name!r})."
            )
        return read_features(self._outputs.features, self._parts[part])

    def _require_models(self) -> None:
        if not self._trained:
            raise InputError(f"The study has been prepared but not trained. Call wardrisk.run({self.name!r}).")
        predicted = self._predictions[KEY].drop_duplicates()
        if not len(predicted) == len(self._parts["validation"]) == len(predicted.merge(self._parts["validation"][KEY])):
            raise InputError(f"The study was prepared again after it was trained. Call wardrisk.run({self.name!r}).")


def _matching(names: list[str], patterns: Sequence[str]) -> list[str]:
    found: set[str] = set()
    for pattern in patterns:
        escaped = pattern.replace("[", "[[]")  # brackets hold a feature's units, and are no wildcard here
        if not (matches := {name for name in names if fnmatchcase(name, escaped)}):
            raise InputError(f"No training row has a feature that matches {pattern!r}.")
        found |= matches
    return sorted(found)


def _columns(matrix: FeatureMatrix, names: list[str], sparse: bool) -> dict[str, ArrayLike]:
    by_column = csc_array(matrix.values)
    entries = dict(zip(matrix.names, map(slice, by_column.indptr, by_column.indptr[1:]), strict=True))
    columns = {}
    for name in names:
        rows = matrix.shape[0]
        column = np.full(rows, np.nan) if is_number(name) else np.zeros(rows, np.int8)
        present = entries.get(name, slice(0))
        column[by_column.indices[present]] = by_column.data[present]
        # scikit-learn keeps a table sparse only if every column leaves out its zeros, so NaN is stored.
        columns[name] = pd.arrays.SparseArray(column, fill_value=0) if sparse else column
    return columns


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
