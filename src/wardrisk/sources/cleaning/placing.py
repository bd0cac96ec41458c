"""Finds the stay of each record: by its admission number or, failing that, by its patient and time."""

from wardrisk.sources.cleaning.rules import MARGIN, RowRule, routine

_TIMES_OF_STAY = "first_time, discharge_time, first_credible, last_credible"
OUTSIDE = "time_end < first_credible OR time > last_credible"

STAY_SET_ASIDE = routine("its stay was set aside", "stay ISNULL AND of_set_aside_stay")
NO_STAY = RowRule("belongs to no known stay", "stay ISNULL")
NO_TIME = RowRule("no time", "time ISNULL")
BY_PATIENT = routine("assigned to a stay by patient and time", "by_patient AND stay NOTNULL")


def unplaced(time: str = "time") -> list[RowRule]:
    """Return the rules that set aside a record for which `with_stay` found no stay."""
    outpatient = f"{time} NOTNULL AND stay ISNULL AND patient NOTNULL AND (admission_id ISNULL OR known_patient)"
    return [STAY_SET_ASIDE, routine("the patient was not in hospital", outpatient), NO_STAY]


PLACED = [*unplaced(), RowRule("over 24 h outside its stay", OUTSIDE)]


def with_stay(patient: str = "typed.patient_id", time: str = "time", reached: str | None = None) -> str:
    """Return a query for the view `typed`, with the stay of each row, that stay's times, and the patient.

    A row whose admission number is missing or unknown goes to the stay of `patient` in which `time` falls. Failing that
    it goes to the next stay, if `reached` is not before that stay began. By default, a day's margin is enough.
    """
    return f"""
        SELECT typed.*, {_TIMES_OF_STAY}, stays.patient_id AS patient,
            true AS known_patient, false AS of_set_aside_stay, false AS by_patient
        FROM typed JOIN stays USING (stay)
        UNION ALL BY NAME
        SELECT unmatched.*, stay, {_TIMES_OF_STAY}, true AS by_patient,
            coalesce(patient IN (SELECT patient_id FROM stays), false) AS known_patient
        FROM (
            SELECT typed.* EXCLUDE (stay), set_aside.admission_id NOTNULL AS of_set_aside_stay,
                coalesce({patient}, set_aside.patient_id) AS patient
            FROM typed LEFT JOIN set_aside_stays set_aside ON set_aside.admission_id = typed.admission_id
            WHERE stay ISNULL
        ) unmatched
        LEFT JOIN stays ON patient = stays.patient_id AND {time} >= takes_from AND {time} < takes_until
            AND {reached or f"time_end + {MARGIN}"} >= first_time"""
