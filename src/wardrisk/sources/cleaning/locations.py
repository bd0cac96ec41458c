"""Where each patient was. Within a stay the cleaned rows never overlap, so one row at most covers any time."""

from wardrisk.database import Connection, literal
from wardrisk.sources.cleaning.placing import NO_STAY, STAY_SET_ASIDE, with_stay
from wardrisk.sources.cleaning.rules import LONGEST_VISIT, Cleaning, RowRule, first_that_holds, routine
from wardrisk.sources.wordings import Wordings

_IMPOSSIBLE = [
    RowRule("no unit or start time", "unit ISNULL OR start_time ISNULL"),
    STAY_SET_ASIDE,
    NO_STAY,
    RowRule("ended before it began", "end_time_end < start_time"),
    RowRule("over 24 h outside its stay", "start_time > last_credible OR end_time_end < first_credible"),
]

# A move has no reporting time, so one that has only a date counts from the end of that day.
# A spell without an end lasts until the patient settles elsewhere: a short finished spell is a trip, and they return.
SPELLS = f"""
    WITH checked AS (
        SELECT *, coalesce(left_out, {first_that_holds(_IMPOSSIBLE)}) ISNULL AS possible,
            start_time < first_time - INTERVAL 30 DAY AS starts_early, end_time > last_credible AS ends_late,
            if(starts_early, first_time, start_time_end) AS starts, if(ends_late, NULL, end_time_end) AS written_end
        FROM ({with_stay(patient="NULL", time="NULL::TIMESTAMP", reached="NULL::TIMESTAMP")})),
    endless AS (
        SELECT open.stay, open.starts, open.unit,
            max(other.written_end) FILTER (other.starts = open.starts AND other.unit = open.unit) AS exported_end,
            min(other.starts) FILTER (other.starts > open.starts
                AND coalesce(other.written_end, 'infinity') >= other.starts + {LONGEST_VISIT}) AS settles_elsewhere,
            bool_or(other.starts > open.starts AND other.written_end ISNULL) AS later_endless
        FROM checked other
        JOIN (SELECT DISTINCT stay, starts, unit FROM checked WHERE written_end ISNULL) open USING (stay)
        WHERE other.possible GROUP BY ALL)
    SELECT *, coalesce(
        written_end, exported_end, if(later_endless OR discharge_time NOTNULL, settles_elsewhere, NULL), discharge_time
    ) AS ends
    FROM checked LEFT JOIN endless USING (stay, starts, unit)"""

# Where spells overlap, the patient is in the one that began last. So a spell inside another cuts that one in two.
WITHOUT_OVERLAPS = """
    WITH spells AS (
        SELECT DISTINCT clean_admission_id AS stay, clean_unit AS unit, clean_bed AS bed, clean_icu AS icu,
            clean_start_time AS starts, coalesce(clean_end_time, 'infinity') AS ends
        FROM kept),
    tangled_stays AS (
        SELECT stay FROM spells QUALIFY starts < lag(ends) OVER (PARTITION BY stay ORDER BY starts, ends)),
    tangled AS (FROM spells SEMI JOIN tangled_stays USING (stay)),
    slices AS (
        SELECT stay, moment AS slice_start, lead(moment) OVER (PARTITION BY stay ORDER BY moment) AS slice_end
        FROM (SELECT DISTINCT stay, unnest([starts, ends]) AS moment FROM tangled)),
    occupied AS (
        FROM slices JOIN tangled USING (stay) WHERE starts <= slice_start AND slice_start < ends
        QUALIFY row_number() OVER (
            PARTITION BY stay, slice_start ORDER BY starts DESC, ends, icu DESC, bed NULLS LAST, unit) = 1),
    runs AS (
        SELECT *, count_if(moved) OVER (PARTITION BY stay ORDER BY slice_start) AS run
        FROM (SELECT *, (unit, bed, icu, slice_start) IS DISTINCT FROM lag((unit, bed, icu, slice_end))
            OVER (PARTITION BY stay ORDER BY slice_start) AS moved FROM occupied))
    SELECT stay AS clean_admission_id, unit AS clean_unit, bed AS clean_bed, starts AS clean_start_time,
        nullif(ends, 'infinity') AS clean_end_time, icu AS clean_icu
    FROM (
        FROM spells ANTI JOIN tangled_stays USING (stay)
        UNION ALL
        SELECT stay, unit, bed, icu, min(slice_start), max(slice_end) FROM runs GROUP BY stay, run, unit, bed, icu)"""


def locations(db: Connection, wordings: Wordings) -> Cleaning:
    flags = db.sql("""
        SELECT unit::VARCHAR, count(*) FILTER (icu = 'yes'), count(*) FILTER (icu = 'no')
        FROM typed WHERE unit NOTNULL GROUP BY ALL""").fetchall()
    said = {unit: wordings.meaning("icu", unit) for unit, _, _ in flags}
    # Where a site never writes "no", an empty flag means no. Elsewhere it is missing, and the unit's other rows tell.
    usually_icu = [unit for unit, yes, no in flags if yes > no] if any(no for _, _, no in flags) else []
    filled_in = f"icu ISNULL AND {_among(usually_icu)}"
    icu = f"""CASE WHEN {_among([unit for unit in said if said[unit] == "yes"])} THEN true
        WHEN {_among([unit for unit in said if said[unit] == "no"])} THEN false
        ELSE coalesce(icu = 'yes', {_among(usually_icu)}) END"""
    corrected = [
        routine("no end time: it ends at the next move or at discharge", "end_time ISNULL AND ends NOTNULL"),
        routine("no ICU flag: taken from the unit's other rows", filled_in),
        RowRule("begins or ends far outside its stay: cut to the stay", "starts_early OR ends_late"),
    ]
    values = {"start_time": "starts", "end_time": "ends", "icu": icu}
    set_aside = [*_IMPOSSIBLE, routine("ends at the moment when it begins", "ends <= starts")]
    return Cleaning(SPELLS, set_aside, values, corrected, rearranged=WITHOUT_OVERLAPS, is_slow=True)


def _among(units: list[str]) -> str:
    return f"unit IN ({', '.join(map(literal, units))})" if units else "false"
