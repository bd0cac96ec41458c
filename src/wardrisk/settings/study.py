"""A study: who is eligible, when the prediction is made, what counts as the outcome, and how it is validated."""

from dataclasses import dataclass, field
from datetime import timedelta
from enum import StrEnum, auto
from typing import Annotated, Any

from pydantic import Field

from wardrisk.errors import InputError
from wardrisk.settings.duration import duration, moment
from wardrisk.settings.source import Delays

Share = Annotated[float, Field(gt=0, lt=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class Anchor(StrEnum):
    """The moment from which `predict_at` counts."""

    admission = auto()
    admission_day = auto()  # the midnight that began the day of admission
    icu = auto()  # the start of the stay's first ICU episode


class Evidence(StrEnum):
    microbiology = auto()
    wounds = auto()
    codes = auto()


class SplitBy(StrEnum):
    time = auto()
    patient = auto()


@dataclass
class Outcome:
    name: str
    by: Evidence
    codes: dict[str, list[Any]] = field(default_factory=dict)  # coding system -> code prefixes
    organism: list[str] = field(default_factory=list)  # how laboratories spell it
    screens: list[str] = field(default_factory=list)  # tests that are no case on their own
    stages: list[str] = field(default_factory=list)
    treatment: str | None = None  # the drug list that shows, given enterally, that clinicians already suspect it

    def __post_init__(self) -> None:
        for system, codes in self.codes.items():
            for code in codes:
                if not isinstance(code, str) or not code.strip(". "):
                    raise InputError(
                        f"study.outcome.codes.{system} holds {code!r}. Put each code in quotes, as in '707.10': "
                        "without them it is read as a number and loses its zeros."
                    )
        needed = {Evidence.microbiology: "organism", Evidence.wounds: "stages", Evidence.codes: "codes"}[self.by]
        if not getattr(self, needed):
            raise InputError(f"An outcome by {self.by} needs study.outcome.{needed}.")
        if unknown := set(self.stages) - {"1", "2", "3", "4", "unstageable", "deep tissue", "unstaged"}:
            raise InputError(
                f"study.outcome.stages holds {min(unknown)!r}. Choose from 1 to 4, unstageable, deep tissue, unstaged."
            )

    def wait(self, delays: Delays) -> timedelta:
        """How long after discharge a stay's outcome is in."""
        return duration(getattr(delays, "coding" if self.by == Evidence.codes else self.by))


@dataclass
class Split:
    by: SplitBy = SplitBy.time  # falls back on patient where the source gives no order in time
    validation_share: Share = 0.33
    cut: str | None = None  # a date, in place of the share
    edge: str = "30d"  # admissions this near the extract's end get no part
    seed: Seed = 0

    def __post_init__(self) -> None:
        duration(self.edge, "study.split.edge")
        if self.cut:
            moment(self.cut, "study.split.cut")


@dataclass
class Study:
    name: str
    title: str
    outcome: Outcome
    features: Annotated[list[str], Field(min_length=1)]
    models: Annotated[list[str], Field(min_length=1)]
    alert_rate: Share
    anchor: Anchor = Anchor.admission
    predict_at: str = "24h"
    daily: bool = False  # predict again every 24 h, until the outcome or discharge
    min_age: float = 18
    min_stay: str | None = None  # in the anchor's setting: the hospital or the ICU
    first_stay_only: bool = False
    start: str | None = None  # earlier admissions are history only
    retrospective: bool = False
    shuffle_outcomes: bool = False  # the negative control: an honest pipeline then scores at chance
    caveat: str = ""  # said on every run and report
    split: Split = field(default_factory=Split)

    def __post_init__(self) -> None:
        predict_at = duration(self.predict_at, "study.predict_at")
        if self.start:
            moment(self.start, "study.start")
        if self.min_stay and duration(self.min_stay, "study.min_stay") > predict_at and not self.retrospective:
            raise InputError(
                "study.min_stay is longer than study.predict_at, so eligibility would not be known at the index time. "
                "Shorten it, or set study.retrospective=true."
            )
        if self.daily and self.outcome.by == Evidence.codes:
            raise InputError("study.daily needs a dated outcome, and codes carry no date. Set study.daily=false.")

    @property
    def index_in_words(self) -> str:
        start = {"admission": "admission", "admission_day": "the day of admission began", "icu": "ICU admission"}
        return f"{self.predict_at} after {start[self.anchor]}" + (", then daily" if self.daily else "")

    @property
    def unusable_because(self) -> str | None:
        """Why this study's models must never score a patient, if so."""
        if self.retrospective:
            return "it is retrospective: it reads records that do not exist while the patient is in bed"
        if self.shuffle_outcomes:
            return "its outcomes were shuffled"
        return None
