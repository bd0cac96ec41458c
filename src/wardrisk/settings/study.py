"""A study: who is eligible, when the prediction is made, what counts as the outcome, and how it is validated."""

import re
from dataclasses import dataclass, field
from datetime import time, timedelta
from enum import StrEnum, auto
from typing import Annotated, Any

from pydantic import Field

from wardrisk.errors import InputError
from wardrisk.settings.duration import duration, in_words, moment

Share = Annotated[float, Field(gt=0, lt=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]

# What a condition in `study.exclude` can ask about a stay.
NAME_KEYS = ("unit", "service", "admission_type", "admission_source", "sex", "event")  # each takes a name or a list
AGE_KEYS = ("age_at_least", "age_under")


class Anchor(StrEnum):
    """The moment from which `predict_at` counts."""

    admission = auto()
    admission_day = auto()  # the midnight that began the day of admission
    icu = auto()  # the start of the stay's first ICU episode


class SplitBy(StrEnum):
    time = auto()
    patient = auto()


@dataclass
class Outcome:
    """The settings of the outcome. The module in `cohort/outcomes/` that `by` names says which of them it reads."""

    name: str
    by: str
    title: str | None = None  # what a nurse calls it, such as "C. difficile infection"
    codes: dict[str, list[Any]] = field(default_factory=dict)  # coding system -> code prefixes
    organism: list[str] = field(default_factory=list)  # how laboratories spell it
    screens: list[str] = field(default_factory=list)  # tests whose positive does not make a case by itself
    last_test_decides: bool = False  # of several tests of one specimen; otherwise any positive counts
    recurrence: str | None = None  # a positive this long before the index time, in any stay or none, excludes the stay
    stages: list[str] = field(default_factory=list)
    events: list[str] = field(default_factory=list)  # names in the table `events`
    treatment: str | None = None  # a drug list; a patient on one of its drugs is already suspected of the outcome

    def __post_init__(self) -> None:
        for system, codes in self.codes.items():
            for code in codes:
                if not isinstance(code, str) or not code.strip(". "):
                    raise InputError(
                        f"study.outcome.codes.{system} holds {code!r}. Put each code in quotes, as in '707.10': "
                        "without them it is read as a number and loses its zeros."
                    )
        if self.recurrence:
            duration(self.recurrence, "study.outcome.recurrence")


@dataclass
class SplitSettings:
    by: SplitBy = SplitBy.time  # patients are split at random if the source has no order in time
    validation_share: Share = 0.33
    cut: str | None = None  # a date, in place of the share
    edge: str = "30d"  # admissions this near the extract's end are used for neither training nor validation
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
    round: Any = None  # with `daily`, the clock time of each day's prediction; Any, since YAML reads 17:00 as a number
    horizon: str | None = None  # a row is a case if the outcome comes within this long; None is the rest of the stay
    exclude: dict[str, Any] = field(default_factory=dict)  # a name -> its condition, or None to switch it off
    actions: Any = field(default_factory=list)  # what to do for a high-risk patient: a sentence or a list of them
    min_age: float = 18
    min_stay: str | None = None  # in the ICU if `anchor` is icu, and otherwise in hospital
    first_stay_only: bool = False
    start: str | None = None  # earlier admissions are history only
    ignore_gaps: list[str] = field(default_factory=list)  # tables, or `outcome`, that are not checked for gaps
    retrospective: bool = False
    shuffle_outcomes: bool = False  # the negative control: an honest pipeline then scores at chance
    caveat: str = ""  # a warning of your own, which every run and report repeats
    split: SplitSettings = field(default_factory=SplitSettings)

    def __post_init__(self) -> None:
        predict_at = duration(self.predict_at, "study.predict_at")
        if self.start:
            moment(self.start, "study.start")
        if self.min_stay and duration(self.min_stay, "study.min_stay") > predict_at and not self.retrospective:
            raise InputError(
                "study.min_stay is longer than study.predict_at, so eligibility would not be known at the index time. "
                "Shorten it, or set study.retrospective=true."
            )
        if self.horizon is not None and duration(self.horizon, "study.horizon") == timedelta(0):
            raise InputError("study.horizon is zero. Write a length such as 7d, or null for the rest of the stay.")
        if self.round is not None:
            self.round = _clock_time(self.round)
        self.actions = _texts(self.actions or [], "study.actions")
        self.exclude = {name: _condition(name, asked) for name, asked in self.exclude.items() if asked is not None}

    @property
    def round_time(self) -> time | None:
        """The clock time of each day's prediction, if the study has one."""
        return time.fromisoformat(self.round) if self.daily and self.round else None

    @property
    def horizon_in_words(self) -> str | None:
        return in_words(duration(self.horizon)) if self.horizon else None

    @property
    def timing(self) -> tuple:
        """The settings that decide when the study predicts and how far ahead, in a form that can be compared."""
        horizon = self.horizon and duration(self.horizon)
        return self.anchor, duration(self.predict_at), self.daily, self.round_time, horizon

    @property
    def index_in_words(self) -> str:
        start = {"admission": "admission", "admission_day": "the day of admission began", "icu": "ICU admission"}
        first = f"{self.predict_at} after {start[self.anchor]}"
        if self.round_time:
            return f"{self.round} each day, from {first}"
        return first + (", then daily" if self.daily else "")

    @property
    def unusable_because(self) -> str | None:
        """Why this study's models must never score a patient, if so."""
        if self.retrospective:
            return "it is retrospective: it reads records that do not exist while the patient is in bed"
        if self.shuffle_outcomes:
            return "its outcomes were shuffled"
        return None


def _clock_time(value: object) -> str:
    """Read the time of the round.

    >>> _clock_time("7:00")
    '07:00'
    """
    match = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", value.strip()) if isinstance(value, str) else None
    if not match:
        misread = " Without quotes, YAML reads 17:00 as the number 1020." if isinstance(value, int) else ""
        raise InputError(
            f'study.round is {value!r}. Write a time on the 24-hour clock, in quotes, such as "07:00".{misread}'
        )
    return f"{int(match[1]):02}:{match[2]}"


def _texts(value: object, key: str) -> list[str]:
    texts: list[Any] = value if isinstance(value, list) else [value]
    for text in texts:
        if not isinstance(text, str) or not text.strip():
            raise InputError(f"{key} holds {text!r}, which is not text. Put each entry in quotes.")
    return [text.strip() for text in texts]


def _condition(name: str, asked: object) -> dict[str, Any]:
    """Check one entry of `study.exclude`, and turn each single name into a list."""
    key, choices = f"study.exclude.{name}", ", ".join(NAME_KEYS + AGE_KEYS)
    if not isinstance(asked, dict) or not asked:
        raise InputError(f"{key} needs a condition, such as {{unit: [Maternity]}}. Choose from: {choices}.")
    condition: dict[str, Any] = {}
    for about, value in asked.items():
        if about in NAME_KEYS:
            condition[about] = _texts(value or [None], f"{key}.{about}")
        elif about not in AGE_KEYS:
            raise InputError(f"{key} asks about {about!r}. Choose from: {choices}.")
        elif type(value) in (int, float) and 0 <= value <= 120:
            condition[about] = value
        else:
            raise InputError(f"{key}.{about} is {value!r}. Write a number of years, from 0 to 120.")
    return condition
