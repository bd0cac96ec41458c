"""A positive test for an organism, dated by when its specimen was collected."""

from datetime import datetime
from typing import Any

from wardrisk.cohort.exclusion import Exclusion, interval
from wardrisk.cohort.outcomes import OutcomeKind
from wardrisk.database import Connection
from wardrisk.settings.duration import duration, in_words
from wardrisk.settings.study import Outcome

EVERY_POSITIVE = """
    SELECT admission_id, patient_id, time, known_at, true AS is_case, false AS on_admission FROM positives
"""
# Where specimens have no number, a patient's tests with one collection time are of one specimen. A date alone does
# not show that, so each such test stands by itself. Of the tests that were reported last, any positive counts.
LAST_TEST_OF_EACH_SPECIMEN = """
    WITH verdicts AS (
        SELECT admission_id, patient_id, time, known_at, reading,
               coalesce(specimen_id, if(time::TIME = '00:00', concat_ws(' ', time, reading), time::VARCHAR)) AS specimen
        FROM microbiology JOIN organism_tests USING (test, result) WHERE reading IN ('positive', 'negative')
    )
    SELECT admission_id, patient_id, time, known_at, true AS is_case, false AS on_admission FROM verdicts
    QUALIFY known_at = max(known_at) OVER (PARTITION BY patient_id, admission_id, specimen) AND reading = 'positive'
"""
COUNTED = "(FROM organism_tests WHERE reading != 'unread')"
AWAITED = """
    SELECT DISTINCT admission_id, test FROM microbiology_ever
    WHERE admission_id IS NOT NULL AND time <= $at
      AND (known_at > $at OR known_at IS NULL OR result IS NULL OR result ILIKE '%pending%')
"""


class PositiveTest(OutcomeKind):
    table = "microbiology"
    keys = ("organism", "screens", "last_test_decides", "recurrence")
    noun = "positive test"
    records_negatives = True

    @classmethod
    def condition(cls, settings: Outcome) -> str:
        return settings.organism[0].lower()

    @property
    def defining_settings(self) -> dict[str, Any]:
        # Release 0.1.0 listed antibody tests as screens. They are never cases, so the outcome is the same without.
        return super().defining_settings | {"screens": sorted(set(self.settings.screens) - {"antibod"})}

    @property
    def signs(self) -> str:
        return LAST_TEST_OF_EACH_SPECIMEN if self.settings.last_test_decides else EVERY_POSITIVE

    @property
    def definition(self) -> str:
        last = " The last test of a specimen decides." if self.settings.last_test_decides else ""
        positive = f'A positive test for the organism "{self.settings.organism[0]}"'
        return f"{positive}, dated by its collection. A screen alone does not count.{last}"

    @property
    def sign_in_words(self) -> str:
        return "positive test"

    @property
    def testing(self) -> str:
        """Only a verdict counts: a positive screen that no test confirms or refutes shows that one is missing."""
        return """
            SELECT admission_id, time, known_at, test, reading = 'positive' AS positive
            FROM microbiology JOIN organism_tests USING (test, result) WHERE reading IN ('positive', 'negative')
        """

    @property
    def other_tests(self) -> str:
        return f"SELECT admission_id, time, known_at, test FROM microbiology ANTI JOIN {COUNTED} USING (test)"

    @property
    def exclusions(self) -> list[Exclusion]:
        if not self.settings.recurrence:
            return []
        window = duration(self.settings.recurrence)
        recent = f"""
            SELECT 1 FROM signs s
            WHERE s.patient_id = candidates.patient_id AND s.admission_id IS DISTINCT FROM candidates.admission_id
              AND s.time >= candidates.first_index - {interval(window)} AND s.time < candidates.first_index
        """
        rule = f"positive test in the previous {in_words(window)}"
        status = f"Already known: {rule}"
        return [
            Exclusion(rule, status, f"EXISTS ({recent} AND s.known_at <= candidates.index_time)"),
            Exclusion(f"{rule}, reported after the index time (hindsight)", status, f"EXISTS ({recent})", True),
        ]

    def awaiting_result(self, db: Connection, at: datetime) -> list[str]:
        from wardrisk.sources.wordings import wordings_in
        from wardrisk.vocabulary.plain_results import ResultReader

        reader = ResultReader(self.settings.organism, self.settings.screens, wordings_in(db))
        tests = db.execute(AWAITED, {"at": at}).fetchall()
        return [stay for stay, test in tests if reader.read(test, None).reading != "other"]

    def check_records(self, db: Connection) -> list[str]:
        from wardrisk.vocabulary.microbiology import require_read  # it loads pandas, which checking settings need not

        require_read(db, self.settings.organism, self.settings.screens)
        if len(db.table("organism_tests")):
            return []
        return ["No microbiology test names the outcome's organism: check study.outcome.organism."]
