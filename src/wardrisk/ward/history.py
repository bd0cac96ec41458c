"""What the ward was given, and what monitoring found. Files here are added, and never changed or replaced."""

import hashlib
import json
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pandas as pd

from wardrisk.features.matrix import KEY
from wardrisk.files import read_typed, write_json, write_parquet
from wardrisk.ward.stored import StoredModel

TIME = "%Y-%m-%dT%H%M%S"
# Version 0.1 wrote neither the edition nor the identity.
FILE_NAME = re.compile(r"(?P<at>[\d-]{10}T\d{6})(-(?P<edition>\d+))?-v(?P<version>\d+)(-(?P<identity>[0-9a-f]+))?")


@dataclass(frozen=True, order=True)
class HistoryFile:
    """A ward list or a checkup in the history's folder, as its file name describes it."""

    at: datetime
    edition: int  # 1 for the first file with this time, 2 for the next, and so on
    version: int
    identity: str | None
    path: Path


@dataclass(frozen=True)
class Checkup:
    """The result of one run of `monitor`."""

    at: datetime
    breaches: list[str]  # a few words on each kind of breach


def identity(stored: StoredModel) -> str:
    """Return a hash that is equal for models that give the same risks.

    The version number would not do, because numbers can be reused, and a new threshold is a new version.
    """
    facts = stored.facts
    fit = [facts.name, facts.hashes, facts.training.ended, facts.fit.cv_log_loss, stored.model.calibration]
    return hashlib.sha256(json.dumps(fit, sort_keys=True).encode()).hexdigest()[:12]


class History:
    """One study's history, as seen by one version of its model."""

    def __init__(self, folder: Path, stored: StoredModel, version: int) -> None:
        self.folder, self.version, self.identity = folder, version, identity(stored)
        self.has_old_files = stored.facts.trained_format == 1

    def add_list(self, at: datetime, patients: pd.DataFrame) -> None:
        """Keep a list, unless it repeats the last one for the same time."""
        same_time = [entry for entry in self._entries(".parquet") if entry.at == at]
        last = same_time[-1] if same_time and same_time[-1].identity == self.identity else None
        if not last or pd.read_parquet(last.path).to_csv() != patients.to_csv():
            write_parquet(self._new_path(at, ".parquet"), patients)

    def previous_list(self, before: datetime) -> tuple[datetime, set[str]] | None:
        """Return the time of the last list before a time, from any model, and its high-risk admissions."""
        earlier = [entry for entry in self._entries(".parquet") if entry.at < before]
        if not earlier:
            return None
        patients = pd.read_parquet(earlier[-1].path, columns=["admission_id", "high_risk"])
        return earlier[-1].at, set(patients.admission_id[patients.high_risk.eq(True).fillna(False)])

    def risks_given(self, since: datetime, until: datetime) -> pd.DataFrame:
        """Return the `risk` and `high_risk` that this model first gave for each admission and index time."""
        columns = [*KEY, "risk", "high_risk"]
        entries = [entry for entry in self._own(".parquet") if since <= entry.at <= until]
        lists = [pd.read_parquet(entry.path, columns=columns).dropna(subset="risk") for entry in entries]
        given = pd.concat(lists) if lists else pd.DataFrame(columns=columns)
        types = {"admission_id": "str", "index_time": "datetime64[us]", "risk": float, "high_risk": "boolean"}
        return given.astype(types).drop_duplicates(KEY)

    def add_checkup(self, checkup: Checkup) -> None:
        same_time = [entry for entry in self._own(".json") if entry.at == checkup.at]
        if not same_time or read_typed(same_time[-1].path, Checkup) != checkup:
            write_json(self._new_path(checkup.at, ".json"), {"at": str(checkup.at), "breaches": checkup.breaches})

    def checkup_for(self, at: datetime) -> Checkup | None:
        """Return this model's last checkup by a time or, if all are later, the nearest."""
        entries = self._own(".json")
        if not entries:
            return None
        latest = max(at, entries[0].at)
        return read_typed([entry for entry in entries if entry.at <= latest][-1].path, Checkup)

    def _own(self, suffix: str) -> list[HistoryFile]:
        """Return this model's files. One without an identity can only be from a model that version 0.1 stored."""
        return [
            entry
            for entry in self._entries(suffix)
            if entry.identity == self.identity
            or (entry.identity is None and self.has_old_files and entry.version == self.version)
        ]

    def _entries(self, suffix: str) -> list[HistoryFile]:
        names = {path: FILE_NAME.fullmatch(path.stem) for path in self.folder.glob(f"*{suffix}")}
        return sorted(
            HistoryFile(
                datetime.strptime(n["at"], TIME), int(n["edition"] or 1), int(n["version"]), n["identity"], path
            )
            for path, n in names.items()
            if n
        )

    def _new_path(self, at: datetime, suffix: str) -> Path:
        edition = 1 + max((entry.edition for entry in self._entries(suffix) if entry.at == at), default=0)
        return self.folder / f"{at:{TIME}}-{edition}-v{self.version}-{self.identity}{suffix}"
