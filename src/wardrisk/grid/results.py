"""A finished grid on disk, and whether it belongs to the study as that now stands."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from wardrisk.files import read_json, read_typed, replacing, write_json, write_parquet
from wardrisk.grid.design import Design, Entry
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


@dataclass(frozen=True)
class Origin:
    """All that decides a grid's results."""

    inputs: dict[str, str]  # SHA-256, by file
    code: str
    settings: dict[str, Any]
    splits: int

    @property
    def trial_key(self) -> str:
        """Names what one split gives, which does not depend on how many there are."""
        return _digest(json.dumps([self.inputs, self.code, self.settings], sort_keys=True).encode())[:16]

    @property
    def fingerprint(self) -> str:
        return f"{self.trial_key}-{self.splits}"


@dataclass(frozen=True)
class Summary:
    origin: Origin
    design: Design
    stays: int
    cases: int


@dataclass(frozen=True)
class Results:
    summary: Summary
    trials: pd.DataFrame  # one row for each entry and split

    @cached_property
    def means(self) -> pd.DataFrame:
        """By entry, over the splits in which a measure is defined."""
        return self.trials.drop(columns="split").groupby("entry").mean()

    @cached_property
    def sds(self) -> pd.DataFrame:
        return self.trials.drop(columns="split").groupby("entry").std()

    def of(self, entry: Entry) -> pd.DataFrame:
        return self.trials[self.trials.entry == entry.name].drop(columns="entry").reset_index(drop=True)

    def best(self, features: str) -> Entry:
        """The paper's pick for a feature set. It goes by validation AUC, so that AUC is optimistic."""
        entries = self.summary.design.of("configuration", features)
        return max(entries, key=lambda entry: self.means.auroc[entry.name])

    def median_split(self, entry: Entry) -> int:
        """The split with the median AUC, or the lower of the middle two."""
        ranked = self.of(entry).sort_values(["auroc", "split"]).split
        return int(ranked.iloc[(len(ranked) - 1) // 2])

    def in_words(self, entry: Entry, measure: str) -> str:
        """A mean with its SD."""
        mean, sd = self.means.at[entry.name, measure], self.sds.at[entry.name, measure]
        return "–" if pd.isna(mean) else f"{mean:.3f}" if pd.isna(sd) else f"{mean:.3f} ({sd:.3f})"


def folder_of(outputs: Outputs) -> Path:
    return outputs.cohort.with_name("grid")


def network_file(outputs: Outputs, entry: Entry) -> Path:
    return folder_of(outputs) / "networks" / f"{entry.name}.json"


def origin(outputs: Outputs, settings: Settings) -> Origin:
    inputs = {path.name: _digest(path.read_bytes()) for path in (outputs.cohort, outputs.split, outputs.features)}
    sources = sorted(path for part in CODE for path in (PACKAGE / part).rglob("*.py"))
    code = _digest(b"".join(path.read_bytes() for path in sources))[:12]
    grid = asdict(settings.grid)
    splits = grid.pop("splits")
    grid["baselines"] = [
        [name, name in settings.models and asdict(settings.models[name])] for name in grid["baselines"]
    ]
    # Whole numbers become floats, as they do on their way through the settings' file.
    plain = json.loads(json.dumps(grid), parse_int=float)
    return Origin(inputs, code, plain | {"seed": settings.seed}, splits)


def write_results(outputs: Outputs, results: Results, networks: dict[str, dict[str, Any]]) -> None:
    with replacing(folder_of(outputs)) as folder:
        write_json(folder / "grid.json", results.summary)
        write_parquet(folder / "trials.parquet", results.trials)
        for name, network in networks.items():
            write_json(folder / "networks" / f"{name}.json", network)


def read_results(outputs: Outputs, settings: Settings) -> Results | None:
    """Return the study's grid, unless there is none or it came from other data, settings or code."""
    path = folder_of(outputs) / "grid.json"
    if not path.exists() or read_json(path).get("origin") != asdict(origin(outputs, settings)):
        return None
    return Results(read_typed(path, Summary), pd.read_parquet(path.with_name("trials.parquet")))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
