"""A pressure injury that nurses charted, with its stage."""

from typing import Any

from wardrisk.cohort.exclusion import Exclusion
from wardrisk.cohort.outcomes import OutcomeKind
from wardrisk.cohort.outcomes.codes import CODED_ON_ARRIVAL
from wardrisk.database import literal
from wardrisk.errors import InputError
from wardrisk.settings.study import Outcome

STAGES = ("1", "2", "3", "4", "unstageable", "deep tissue", "unstaged")

# The quality measure CMS826 takes an injury found this soon after admission to have come in with the patient.
# Damage to deep tissue can take three days to show on the skin.
PRESENT_ON_ADMISSION = """
    CASE WHEN stage = 'deep tissue' THEN time <= admit_time + INTERVAL 72 HOUR
         ELSE stage IN ('2', '3', '4', 'unstageable') AND time <= admit_time + INTERVAL 24 HOUR END
"""
CHARTED_ON_ARRIVAL = Exclusion(
    "injury charted so soon that it was present on admission (hindsight)",
    "Already known: pressure injury present on admission",
    "sign_on_admission",
    hindsight=True,
)
CODED_UNDETERMINED = Exclusion(
    "coded with the flag W, which counts as present on admission (hindsight)",
    CODED_ON_ARRIVAL.status,
    "coded_undetermined",
    hindsight=True,
)


class ChartedInjury(OutcomeKind):
    table = "wounds"
    keys = ("stages", "codes")
    noun = "charted injury"

    @classmethod
    def condition(cls, settings: Outcome) -> str:
        return "pressure injury"

    @property
    def signs(self) -> str:
        return f"""
            SELECT admission_id, patient_id, time, known_at,
                   stage IN ({", ".join(map(literal, self.settings.stages))}) AS is_case,
                   {"false" if self.study.retrospective else PRESENT_ON_ADMISSION} AS on_admission
            FROM wounds JOIN admissions USING (admission_id)
        """

    @property
    def definition(self) -> str:
        return f"A charted pressure injury of one of these stages: {', '.join(self.settings.stages)}."

    @property
    def sign_in_words(self) -> str:
        return "pressure injury charted"

    @property
    def exclusions(self) -> list[Exclusion]:
        coded = [CODED_ON_ARRIVAL, CODED_UNDETERMINED] if self.settings.codes else []
        return coded[:1] if self.study.retrospective else [CHARTED_ON_ARRIVAL, *coded]

    @property
    def defining_settings(self) -> dict[str, Any]:
        return super().defining_settings | {"stages": sorted(self.settings.stages)}

    @property
    def codes_are_a_cross_check(self) -> bool:
        return bool(self.settings.codes)

    def check_settings(self) -> None:
        super().check_settings()
        if unknown := set(self.settings.stages) - set(STAGES):
            raise InputError(f"study.outcome.stages holds {min(unknown)!r}. Choose from: {', '.join(STAGES)}.")
