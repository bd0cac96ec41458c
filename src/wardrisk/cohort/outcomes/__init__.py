"""The kinds of outcome. `study.outcome.by` names a module in this folder, whose one subclass describes the outcome."""

from abc import ABC, abstractmethod
from dataclasses import asdict
from datetime import datetime, timedelta
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, ClassVar

from wardrisk.cohort.exclusion import Exclusion
from wardrisk.database import Connection
from wardrisk.errors import InputError
from wardrisk.settings.duration import duration
from wardrisk.settings.source import Delays
from wardrisk.settings.study import Outcome, Study


class OutcomeKind(ABC):
    """What the rest of wardrisk needs to know about a study's outcome."""

    table: ClassVar[str]  # the input table that holds the cases
    keys: ClassVar[tuple[str, ...]]  # the keys of `study.outcome` that define it; the first is required
    noun: ClassVar[str]  # one case's record, as in "a positive test"
    dated: ClassVar[bool] = True
    # Whether `testing` also holds the tests that found nothing, with a column `positive` to tell them apart.
    records_negatives: ClassVar[bool] = False

    def __init__(self, study: Study) -> None:
        self.study, self.settings = study, study.outcome

    @property
    @abstractmethod
    def signs(self) -> str:
        """A query for the signs: the records that show the condition, such as positive tests or charted wounds.

        It may use the tables of `add_lookups`, and gives `admission_id`, `patient_id`, `time`, `known_at`, `is_case`
        and `on_admission`. A sign that does not make a case, such as a stage 1 injury, still excludes the stay if it
        comes by the first index time. A sign `on_admission` always excludes the stay.
        """

    @property
    @abstractmethod
    def definition(self) -> str:
        """What makes a case, as a sentence."""

    @property
    @abstractmethod
    def sign_in_words(self) -> str:
        """What has happened to a patient with a sign, as in "pressure injury charted"."""

    @classmethod
    def condition(cls, settings: Outcome) -> str | None:
        """Name the condition from the settings that define it, in lower case, or return None if they do not say."""
        return None

    @property
    def title(self) -> str:
        """What a nurse calls the condition. Without `study.outcome.title`, the study's own title serves."""
        return self.settings.title or self.study.title.partition(",")[0]

    @property
    def known_status(self) -> str:
        """What the ward's list says of a patient who already has a sign."""
        return f"Already known: {self.sign_in_words}"

    @property
    def tables(self) -> tuple[str, ...]:
        """The tables that decide a patient's label or status, where the source has them. `table` comes first."""
        return (self.table,)

    @property
    def testing(self) -> str:
        """A query for the `admission_id`, `time` and `known_at` of each test or check for the outcome."""
        return f"SELECT admission_id, time, known_at FROM ({self.signs})"

    @property
    def other_tests(self) -> str | None:
        """Where `testing` also gives each `test`: the same query for the tests that do not count."""
        return None

    @property
    def testing_in_words(self) -> str:
        return f"{'tests for' if self.records_negatives else 'records of'} the outcome"

    @property
    def exclusions(self) -> list[Exclusion]:
        """Any reasons for excluding a stay beyond having a sign by the index time."""
        return []

    @property
    def own_events(self) -> frozenset[str]:
        """The names in the table `events` that record the outcome, and so must never be features."""
        return frozenset(" ".join(name.lower().split()) for name in self.settings.events)

    @property
    def defining_settings(self) -> dict[str, Any]:
        """Two models predict the same outcome only if these are equal."""
        values = asdict(self.settings)
        return {key: values[key] for key in ("by", *self.keys)}

    @property
    def in_words(self) -> str:
        """What a model gives the risk of, as in "a positive test within 7 days"."""
        horizon = self.study.horizon_in_words
        return f"a {self.noun} " + (f"in hospital within {horizon}" if horizon else "later in the stay")

    @property
    def codes_are_a_cross_check(self) -> bool:
        """Whether the report should count the stays that have one of the outcome's codes but are no cases."""
        return False

    def wait(self, delays: Delays) -> timedelta:
        """How long after discharge a stay's outcome is known."""
        return duration(getattr(delays, self.table))

    def awaiting_result(self, db: Connection, at: datetime) -> list[str]:
        """The admissions whose test for the outcome had been sent by `at`, and not yet reported."""
        return []

    def check_settings(self) -> None:
        if not getattr(self.settings, self.keys[0]):
            raise InputError(f"An outcome by {self.settings.by} needs study.outcome.{self.keys[0]}.")
        if not self.dated and (self.study.daily or self.study.horizon):
            key, remedy = ("daily", "false") if self.study.daily else ("horizon", "null")
            raise InputError(
                f"study.{key} needs a dated outcome, and {self.settings.by} carry no date. Set study.{key}={remedy}."
            )

    def check_records(self, db: Connection) -> list[str]:
        """Return warnings about settings that match nothing in the records."""
        return []


def outcome_kinds() -> dict[str, type[OutcomeKind]]:
    """Each kind of outcome, by the name of its module."""
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return {kind.__module__.rpartition(".")[2]: kind for kind in OutcomeKind.__subclasses__()}


def outcome_of(study: Study) -> OutcomeKind:
    """Describe a study's outcome, after checking that its settings make sense."""
    kinds = outcome_kinds()
    if study.outcome.by not in kinds:
        raise InputError(f"study.outcome.by is {study.outcome.by!r}. Choose from: {', '.join(sorted(kinds))}.")
    outcome = kinds[study.outcome.by](study)
    outcome.check_settings()
    return outcome
