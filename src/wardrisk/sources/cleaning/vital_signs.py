"""Normal ranges for adults at rest, for vital signs that come with no flag or range.

They are model-labelled: a language model compiled them, and no clinician has checked them.
"""

from wardrisk.database import literal

# A pattern for the whole name, with the lowest and the highest normal value.
NORMAL = {
    r"heart rate|pulse|pulse rate|hr": (60, 100),
    r"respiratory rate|respirations?|resp rate|resp|rr": (12, 20),
    r"spo2|sao2|(oxygen|o2) sat(uration)?( .*)?|pulse oximetry": (92, 100),
    r"sbp|systolic|systolic (bp|(blood )?pressure)|(bp|blood pressure) systolic": (90, 140),
    r"dbp|diastolic|diastolic (bp|(blood )?pressure)|(bp|blood pressure) diastolic": (60, 90),
    r"map|mean (arterial|blood) pressure|mean bp|(bp|blood pressure) mean": (65, 110),
    r"(body )?temp(erature)?( (c|f|celsius|fahrenheit))?": (36, 38),
}
NORMAL_FAHRENHEIT = (96.8, 100.4)  # no living patient is over 50 in Celsius, or under it in Fahrenheit


def normal_ranges(names: str) -> str:
    """SQL for the range of each name in the query `names`, and for whether it is a temperature."""
    ranges = ", ".join(f"({literal(pattern)}, {low}, {high})" for pattern, (low, high) in NORMAL.items())
    return f"""
        SELECT name, low::DOUBLE AS low, high::DOUBLE AS high, contains(pattern, 'celsius') AS temperature
        FROM ({names}) JOIN (VALUES {ranges}) ranges(pattern, low, high)
        ON regexp_full_match(trim(regexp_replace(name::VARCHAR, '[^a-z0-9]+', ' ', 'g')), pattern)"""
