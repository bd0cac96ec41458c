"""A ward list: every patient in hospital at one time, each with a risk or the reason why there is none."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import pandas as pd

from wardrisk.cohort.census import SCORED

COLUMNS = [
    "admission_id",
    "patient_id",
    "unit",
    "bed",
    "index_time",
    "risk",
    "high_risk",
    "reasons",
    "model_version",
    "status",
    "new",
    "warning",
]


@dataclass(frozen=True)
class WardList:
    at: datetime
    round: datetime  # the latest round up to `at`, or `at` itself if the study has no rounds
    version: int
    synthetic: bool
    # COLUMNS, but with `warnings` as a list, and with `has_outcome`, `moved_in` and `test_pending` for the page.
    patients: pd.DataFrame
    previous: datetime | None  # the time of the list with which `new` compares
    breach: str | None  # what monitoring last found, if that was a breach
    notices: list[str]  # sentences about the list as a whole

    @property
    def expires(self) -> datetime:
        return self.round + timedelta(days=1)

    def table(self) -> pd.DataFrame:
        """The list for other systems. It has no heading, so a monitoring breach is a warning on each risk."""
        breach = [self.breach.removesuffix(".")] if self.breach else []
        warnings = [
            "; ".join(own + breach * (status == SCORED)) or None
            for own, status in zip(self.patients.warnings, self.patients.status, strict=True)
        ]
        return self.patients.assign(warning=pd.array(warnings, dtype="str"))[COLUMNS]
