"""An outcome that is one of a list of discharge codes. A code says that it happened in the stay, but not when."""

from datetime import timedelta
from functools import cached_property

from wardrisk.cohort.exclusion import Exclusion
from wardrisk.cohort.outcomes import OutcomeKind, outcome_kinds
from wardrisk.database import Connection
from wardrisk.errors import InputError
from wardrisk.settings.duration import duration
from wardrisk.settings.source import Delays

MAX_UNLISTED_SHARE = 0.05  # of diagnoses, in coding systems for which the outcome lists no codes

CODED_ON_ARRIVAL = Exclusion(
    "coded as present on admission, principal or admitting (hindsight)",
    "Already known: coded as present on admission",
    "coded_on_arrival",
    hindsight=True,
)
CODED_CASES = """
    SELECT admission_id, patient_id, NULL::TIMESTAMP AS time, known_at, true AS is_case, false AS on_admission
    FROM diagnoses JOIN diagnosis_codes USING (code, system) JOIN admissions USING (admission_id)
    WHERE is_outcome AND rank IS DISTINCT FROM 0
"""


class DischargeCode(OutcomeKind):
    table = "diagnoses"
    keys = ("codes",)
    noun = "code"
    dated = False

    @property
    def signs(self) -> str:
        dated = (f"SELECT * REPLACE (false AS is_case) FROM ({other.signs})" for other in self._dated_evidence)
        return " UNION ALL BY NAME ".join([CODED_CASES, *dated])

    @property
    def definition(self) -> str:
        codes = "; ".join(f"{', '.join(codes)} ({system})" for system, codes in self.settings.codes.items())
        return f"A discharge code that begins with one of: {codes}."

    @property
    def sign_in_words(self) -> str:
        return " or ".join(other.sign_in_words for other in self._dated_evidence)

    @property
    def tables(self) -> tuple[str, ...]:
        return (self.table, *(other.table for other in self._dated_evidence))

    @property
    def testing(self) -> str:
        """Every coded stay was looked at, whatever its codes."""
        return """
            SELECT admission_id, discharge_time AS time, min(known_at) AS known_at
            FROM diagnoses JOIN admissions USING (admission_id) GROUP BY admission_id, discharge_time
        """

    @property
    def exclusions(self) -> list[Exclusion]:
        inherited = [exclusion for other in self._dated_evidence for exclusion in other.exclusions]
        return list(dict.fromkeys([*inherited, CODED_ON_ARRIVAL]))

    @property
    def in_words(self) -> str:
        return "the outcome being coded at discharge"

    def wait(self, delays: Delays) -> timedelta:
        return duration(delays.coding)

    def check_settings(self) -> None:
        super().check_settings()
        for other in self._dated_evidence:
            other.check_settings()

    def check_records(self, db: Connection) -> list[str]:
        uses = db.sql("SELECT system, count(*) AS uses FROM diagnoses GROUP BY system").df().set_index("system").uses
        listed = {system.lower() for system in self.settings.codes}
        unlisted = uses[~uses.index.isin(listed | ({"icd10"} if "icd9" in listed else set()))].sort_index()
        if unlisted.sum() > MAX_UNLISTED_SHARE * uses.sum():
            system = unlisted.idxmax()
            raise InputError(
                f"{unlisted.sum() / uses.sum():.0%} of diagnoses are in a system, such as {system}, for which "
                f"the outcome lists no codes, so their cases would be missed. Add study.outcome.codes.{system}."
            )
        if unread := len(db.table("unread_results")):
            return [
                f"{unread:,} microbiology results could not be read, so they exclude no stay as already infected. "
                "Run once with study.outcome.by=microbiology to confirm their wordings."
            ]
        return []

    @cached_property
    def _dated_evidence(self) -> list[OutcomeKind]:
        """The other records of the condition that the study describes. They show who had it by the index time."""
        kinds = outcome_kinds().values()
        return [kind(self.study) for kind in kinds if kind.dated and getattr(self.settings, kind.keys[0])]
