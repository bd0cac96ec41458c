"""Turns nurses' charting, which has one item in each row, into the tables vitals, braden and wounds.

The item numbers are MIMIC's, from MetaVision and CareVue. The patterns are model-labelled: a language model wrote them,
and no clinician has checked them.
"""

from wardrisk.sources.data_model import first_match
from wardrisk.sources.schema import BRADEN_SUBSCALES

VITALS = {
    "heart rate": (220045, 211),
    "respiratory rate": (220210, 224690, 618, 615),
    "spo2": (220277, 646),
    "temperature": (223761, 223762, 676, 678),
    "systolic blood pressure": (220179, 220050, 225309, 51, 455, 442, 6701),
    "diastolic blood pressure": (220180, 220051, 225310, 8368, 8441, 8440, 8555),
    "mean blood pressure": (220181, 220052, 225312, 52, 456, 443, 6702),
}
BRADEN = dict(zip(BRADEN_SUBSCALES, zip(range(224054, 224060), (88, 85, 82, 84, 86, 83), strict=True), strict=True))
WOUNDS = {
    "stage": (224631, *range(224965, 224972), 227618, 227619, *range(228813, 228823), 551, 552, 553),
    "present": (228649,),
}
ITEMS = {str(item): name for name, items in (VITALS | BRADEN | WOUNDS).items() for item in items}
ITEMS_SQL = f"(VALUES {', '.join(map(str, ITEMS.items()))}) items(itemid, item)"

# The levels of all six subscales, as CareVue words them without a number.
BRADEN_LEVELS = {
    r"^(comp|consist|constant|bedfast|very poor|problem)": 1,
    r"^(very|moist|chairfast|prob|potential)": 2,
    r"^(sl|occ|walks occ|adequate|no apparent)": 3,
    r"^(no impair|no limit|rarely|walks freq|excellent)": 4,
}

# Each query reads `chart`: admission_id, patient_id, time, result_time, item, text, number, units and left_out.
_EVENT = "admission_id, patient_id, time, left_out"


def vitals(chart: str) -> str:
    return (
        f"SELECT {_EVENT}, result_time, item AS name, number AS value, units FROM {chart} WHERE item IN {tuple(VITALS)}"
    )


def braden(chart: str) -> str:
    """Gather the subscales charted for one time. The assessment is known once the last of them is."""
    score = f"coalesce(try_cast(number AS DOUBLE), ({first_match('text', BRADEN_LEVELS)})::DOUBLE)"
    scores = ", ".join(f"min(score) FILTER (item = '{name}') AS {name}" for name in BRADEN_SUBSCALES)
    return f"""SELECT {_EVENT}, max(result_time) AS result_time, {scores}
        FROM (SELECT *, {score} AS score FROM {chart} WHERE item IN {BRADEN_SUBSCALES}) GROUP BY ALL"""


def wounds(chart: str) -> str:
    """The prose of a stage is passed on as it is, to the reader that serves every source."""
    entry = "coalesce(text, number::VARCHAR, 'none')"
    present = f"if(regexp_matches({entry}, '^(1|y)', 'i'), 'unstaged', 'none')"
    return f"""SELECT {_EVENT}, result_time, if(item = 'present', {present}, {entry}) AS stage
        FROM {chart} WHERE item IN {tuple(WOUNDS)}"""


TABLES = {"vitals": vitals, "braden": braden, "wounds": wounds}
