"""An outcome that the site records in the table `events`, such as sepsis, a fall or death."""

from wardrisk.cohort.outcomes import OutcomeKind
from wardrisk.database import Connection, literal
from wardrisk.settings.study import Outcome


class RecordedEvent(OutcomeKind):
    table = "events"
    keys = ("events",)
    noun = "recorded event"

    @classmethod
    def condition(cls, settings: Outcome) -> str:
        return " or ".join(sorted(name.lower() for name in settings.events))

    @property
    def signs(self) -> str:
        # A site that exports a yes/no column as events writes 0 for "did not happen".
        return f"""
            SELECT admission_id, patient_id, time, known_at, true AS is_case, false AS on_admission
            FROM events JOIN admissions USING (admission_id)
            WHERE name IN ({", ".join(map(literal, sorted(self.own_events)))}) AND value IS DISTINCT FROM 0
        """

    @property
    def definition(self) -> str:
        return f"The stay's first event named {self._names}, unless its value is 0."

    @property
    def sign_in_words(self) -> str:
        return f"{self._names} recorded"

    @property
    def in_words(self) -> str:
        return super().in_words.replace(f"a {self.noun}", self._names, 1)

    def check_records(self, db: Connection) -> list[str]:
        recorded = {name for (name,) in db.sql("SELECT DISTINCT name FROM events").fetchall()}
        return [
            f"No event is named {name!r}: check study.outcome.events." for name in sorted(self.own_events - recorded)
        ]

    @property
    def _names(self) -> str:
        return " or ".join(sorted(self.own_events))
