"""A finished grid on disk, and whether it is still up to date."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from wardrisk.files import read_json, read_typed, replacing, write_json, write_parquet
from wardrisk.grid.design import Entry, GridDesign
from wardrisk.outputs import Outputs
from wardrisk.settings.settings import Settings

PACKAGE = Path(__file__).parents[1]
CODE = ("evaluation", "features", "grid", "models", "training")

THRESHOLD = 0.5
MATCHED_SPECIFICITY = 0.9  # about that of the paper's network
MEASURES = {
    "auroc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "matched_sensitivity": f"Sensitivity at {MATCHED_SPECIFICITY:.0%} specificity",
}
RATES = [measure for measure in MEASURES if measure != "auroc"]


@dataclass(frozen=True)
class Origin:
    """The data, code and settings that decide a grid's results."""

    inputs: dict[str, str]  # SHA-256, by file
    code: str
    settings: dict[str, Any]
    splits: int

    @property
    def trial_key(self) -> str:
        """Identifies the saved results of single splits. They stay valid when the number of splits changes."""
        return _digest(json.dumps([self.inputs, self.code, self.settings], sort_keys=True).encode())[:16]

    @property
    def fingerprint(self) -> str:
        return f"{self.trial_key}-{self.splits}"


@dataclass(frozen=True)
class GridSummary:
    origin: Origin
    design: GridDesign
    stays: int
    cases: int


@dataclass(frozen=True)
class GridResults:
    summary: GridSummary
    trials: pd.DataFrame  # one row for each entry and split

    @cached_property
    def means(self) -> pd.DataFrame:
        """Each entry's mean of each measure, over the splits in which that measure is defined."""
        return self._without_exact_rates(self.trials.drop(columns="split").groupby("entry").mean(), least_splits=2)

    @cached_property
    def sds(self) -> pd.DataFrame:
        return self._without_exact_rates(self.trials.drop(columns="split").groupby("entry").std(), least_splits=3)

    def _without_exact_rates(self, summary: pd.DataFrame, least_splits: int) -> pd.DataFrame:
        """The mean of one split's rate, or the mean and SD of two, would give exact counts of patients."""
        splits = self.trials.groupby("entry").count()
        hidden = {rate: summary[rate].where(splits[rate] >= least_splits) for rate in RATES if rate in summary}
        return summary.assign(**hidden)

    def trials_of(self, entry: Entry) -> pd.DataFrame:
        return self.trials[self.trials.entry == entry.name].drop(columns="entry").reset_index(drop=True)

    def best(self, features: str) -> Entry:
        """The configuration with the highest mean AUC, as the paper picks it. That AUC is therefore optimistic."""
        entries = self.summary.design.with_role("configuration", features)
        return max(entries, key=lambda entry: self.means.auroc[entry.name])

    def median_split(self, entry: Entry) -> int:
        """The split with the median AUC, or the lower of the middle two."""
        ranked = self.trials_of(entry).sort_values(["auroc", "split"]).split
        return int(ranked.iloc[(len(ranked) - 1) // 2])

    def in_words(self, entry: Entry, measure: str) -> str:
        """A mean with its standard deviation, such as `0.812 (0.015)`."""
        mean, sd = self.means.at[entry.name, measure], self.sds.at[entry.name, measure]
        return "–" if pd.isna(mean) else f"{mean:.3f}" if pd.isna(sd) else f"{mean:.3f} ({sd:.3f})"


def grid_folder(outputs: Outputs) -> Path:
    return outputs.cohort.with_name("grid")


def network_file(outputs: Outputs, entry: Entry) -> Path:
    return grid_folder(outputs) / "networks" / f"{entry.name}.json"


def origin(outputs: Outputs, settings: Settings) -> Origin:
    inputs = {path.name: _digest(path.read_bytes()) for path in (outputs.cohort, outputs.split, outputs.features)}
    sources = sorted(path for part in CODE for path in (PACKAGE / part).rglob("*.py"))
    code = _digest(b"".join(path.read_bytes() for path in sources))[:12]
    grid = asdict(settings.grid)
    splits = grid.pop("splits")
    grid["baselines"] = [
        [name, name in settings.models and asdict(settings.models[name])] for name in grid["baselines"]
    ]
    # Reading the saved settings turns some whole numbers into floats. Do the same here, so that the two compare equal.
    plain = json.loads(json.dumps(grid), parse_int=float)
    return Origin(inputs, code, plain | {"seed": settings.seed}, splits)


def write_results(outputs: Outputs, results: GridResults, networks: dict[str, dict[str, Any]]) -> None:
    with replacing(grid_folder(outputs)) as folder:
        write_json(folder / "grid.json", results.summary)
        write_parquet(folder / "trials.parquet", results.trials)
        for name, network in networks.items():
            write_json(folder / "networks" / f"{name}.json", network)


def read_results(outputs: Outputs, settings: Settings) -> GridResults | None:
    """Return the study's grid, unless there is none or it came from other data, settings or code."""
    path = grid_folder(outputs) / "grid.json"
    if not path.exists() or read_json(path).get("origin") != asdict(origin(outputs, settings)):
        return None
    return GridResults(read_typed(path, GridSummary), pd.read_parquet(path.with_name("trials.parquet")))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
