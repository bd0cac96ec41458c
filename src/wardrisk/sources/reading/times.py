"""Dates and times as ISO, US and European programs write them, read once for each distinct text."""

import re
from typing import NamedTuple

from wardrisk.database import Connection, literal
from wardrisk.sources.reading.words import MISSING

_MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
_PARTS = "a", "b", "c", "hour", "minute", "second", "half", "zone", "sign", "zone_hour", "zone_minute"
_FORM = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(\d{1,4}|[a-z]{3,9})[-/. ]+(\d{1,2}|[a-z]{3,9})[-/., ]+(\d{1,4})"
    r"(?:(?:t|,? |:)(\d{1,2})[:.h]?(\d\d)(?:[:.]?(\d\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)?"
    r" ?(z|utc|gmt|([-+])(\d\d):?(\d\d)?)?)?$"
)
_COMPACT = r"^(\d{4})(\d\d)(\d\d)(?:[t ]?(\d{4}))?"  # 202403010800, as in HL7 messages
_SAS = r"^(\d\d)([a-z]{3})(\d{4})"  # 01MAR2024
# The groups day_first and month_first are named for the order that each shows if it is over 12.
_COMMON_FORM = re.compile(
    r"(?:(?P<day_first>\d\d?)(?P<mark>[-/.])(?P<month_first>\d\d?)(?P=mark)\d{4}|\d{4}-\d\d-\d\d)(?P<gap>[ T])"
    r"\d\d?:\d\d(?P<seconds>:\d\d)?(?P<half> [AP]M)?"
)


class Form(NamedTuple):
    """A way to write times that strptime can read."""

    pattern: str
    order: str | None  # day_first or month_first; None if the year comes first


def form_of(sample: list[str], stated_order: str | None, usual_order: str | None) -> Form | None:
    """Return the form of the first of some times, if it has a common one and the order of day and month is known.

    >>> form_of(["03/04/2024 2:05 PM", "03/31/2024 8:00 AM"], None, None)
    Form(pattern='%m/%d/%Y %I:%M %p', order='month_first')
    """
    found = [match for text in sample if (match := _COMMON_FORM.fullmatch(text))]
    if not found:
        return None
    first = found[0]
    clock = f"{'%I' if first['half'] else '%H'}:%M{':%S' if first['seconds'] else ''}{' %p' if first['half'] else ''}"
    if not first["mark"]:
        return Form(f"%Y-%m-%d{first['gap']}{clock}", None)
    shown = {order for match in found for order in ("day_first", "month_first") if int(match[order] or 0) > 12}
    order = stated_order or (shown.pop() if len(shown) == 1 else usual_order)
    date = first["mark"].join(("%d", "%m", "%Y") if order == "day_first" else ("%m", "%d", "%Y"))
    return Form(f"{date}{first['gap']}{clock}", order) if order else None


def plain_time(text: str, form: Form | None) -> str:
    """SQL that quickly reads times in `form` or, without one, in the commonest ISO forms. Other texts give null."""
    if form:
        return f"try_strptime({text}, {literal(form.pattern)})"
    forms = "____-__-_____:__:__", "____-__-_____:__", "____-__-_____:__:__.000", "____-__-_____:__:__.000000"
    cases = (f"WHEN {text} LIKE '{form}' THEN try_cast({text} AS TIMESTAMP)" for form in forms)
    return f"CASE {' '.join(cases)} END"


def split_times(db: Connection, texts: str) -> None:
    """Make `time_parts` from the query `texts`. Where `either`, the parts a and b are day and month in some order."""
    spaced = r"trim(regexp_replace(lower(raw), '[\s\pZ]+', ' ', 'g'))"
    dashed = rf"regexp_replace(regexp_replace(text, '{_COMPACT}', '\1-\2-\3 \4'), '{_SAS}', '\1-\2-\3')"
    db.execute(f"""
        CREATE OR REPLACE TABLE time_parts AS
        WITH spaced AS (SELECT raw, {spaced} AS text FROM ({texts})),
        parts AS (
            SELECT raw, text IN ({", ".join(map(literal, MISSING))}) AS missing,
                unnest(regexp_extract(trim({dashed}), '{_FORM}', {list(_PARTS)})) FROM spaced)
        SELECT *, len(a) = 4 AND a < ':' AS year_first, len(a) IN (1, 2) AND b < ':' AS either,
            coalesce(try_cast(a AS INTEGER), list_position({list(_MONTHS)}, a[:3])) AS first_part,
            coalesce(try_cast(b AS INTEGER), list_position({list(_MONTHS)}, b[:3])) AS second_part,
            CASE WHEN zone != '' THEN if(sign = '-', -1, 1) * (
                60 * coalesce(try_cast(zone_hour AS INTEGER), 0) + coalesce(try_cast(zone_minute AS INTEGER), 0))
            END AS utc_offset
        FROM parts""")


def order_shown(db: Connection) -> tuple[str | None, str | None]:
    """Return the order of day and month that most dates with a part over 12 show, and one date that depends on it."""
    day_first, month_first, example = db.sql("""
        SELECT count_if(first_part BETWEEN 13 AND 31), count_if(second_part BETWEEN 13 AND 31),
            min(raw) FILTER (first_part != second_part)
        FROM time_parts WHERE either""").fetchall()[0]
    if not day_first and not month_first:
        return None, example
    return "day_first" if day_first > month_first else "month_first", example


def join_times(db: Connection, order: str | None, timezone: str | None) -> None:
    """Make `times` from `time_parts`. An unreadable text has no `value` and is not `missing`."""
    day_first = f"(b >= ':' OR either AND {order == 'day_first'})"
    ambiguous = "false" if order else "(either AND first_part != second_part)"
    local = f"timezone({literal(timezone)}, timezone('UTC', written - to_minutes(utc_offset)))" if timezone else "NULL"
    db.execute(f"""
        CREATE OR REPLACE TABLE times AS
        WITH numbers AS (
            SELECT *, try_cast(c AS INTEGER) AS third_part, try_cast(hour AS INTEGER) AS h,
                NOT year_first AND len(c) = 2 AS short_year,
                CASE WHEN year_first THEN first_part WHEN len(c) = 4 THEN third_part
                    WHEN short_year THEN third_part + if(third_part < 69, 2000, 1900) END AS y,
                if(year_first OR {day_first}, second_part, first_part) AS m,
                CASE WHEN year_first THEN third_part WHEN {day_first} THEN first_part ELSE second_part END AS d,
                CASE WHEN half = '' THEN h WHEN h <= 12 THEN h % 12 + if(half = 'p', 12, 0) END AS h24
            FROM time_parts),
        written AS (
            SELECT *, try_cast(concat_ws('-', y, m, d) || if(hour = '', '',
                ' ' || h24 || ':' || minute || ':' || if(second = '', '00', second[:2])) AS TIMESTAMP) AS written
            FROM numbers)
        SELECT raw, missing, short_year, utc_offset, hour = '' AS date_only, written,
            coalesce({local}, written) AS value
        FROM (
            SELECT * REPLACE (if(y NOTNULL AND m NOTNULL AND NOT {ambiguous}, written, NULL) AS written)
            FROM written)""")
