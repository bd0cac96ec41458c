"""How full each table usually is. A model keeps this from training, so that scoring can tell when today's is not."""

import numpy as np
import pandas as pd

from wardrisk.cohort.outcomes import outcome_of
from wardrisk.database import Connection
from wardrisk.evaluation.masking import is_hidden
from wardrisk.features.overview import TableProfile
from wardrisk.settings.study import Study
from wardrisk.sources.schema import COLUMNS, Provenance

OUTCOME_TESTS = "tests for the outcome"  # profiled beside the tables, since a renamed test leaves its table as busy
CLOCK_TIME = "clock_time"  # counted as an optional column, which a row whose time is midnight lacks
SAMPLE_STAYS = 5000
HIDDEN_AS = 6  # the middle of the counts that are hidden
HOURS = (0, 6, 12, 24, 48, 96, 192)  # into a stay, at which `TableProfile.silent` is measured
# The columns that can go empty without their rows being set aside, and that bear on a risk or on who is scored.
OPTIONAL_COLUMNS = {
    "admissions": ("age", "sex", "admission_type", "admission_source", "service", "city"),
    "medications": ("route",),
    "labs": ("value", "flag", "units"),
    "vitals": ("value", "flag", "units"),
    "events": ("value",),
    "braden": ("sensory", "moisture", "activity", "mobility", "nutrition", "friction"),
    "microbiology": ("result",),
}

SAMPLE = f"""
    CREATE OR REPLACE TABLE sampled_stays AS
    SELECT admission_id, admit_time, discharge_time AS until FROM admissions WHERE discharge_time IS NOT NULL
    ORDER BY md5(admission_id) LIMIT {SAMPLE_STAYS}
"""
STAY_HOURS = """
    CREATE OR REPLACE TEMPORARY TABLE {name} AS
    SELECT admission_id, date_trunc('hour', {time}) AS time, count(*) AS rows,
           min({known_at}) AS known_at {filled}
    FROM {table} JOIN {stays} AS stays USING (admission_id) GROUP BY ALL
"""
WAITS = """
    SELECT admission_id, epoch(until - admit_time) / 3600 AS hours, coalesce(sum(rows), 0)::DOUBLE AS rows,
           epoch(min(known_at) - admit_time) / 3600 AS first_row
    FROM {stays} LEFT JOIN {name} USING (admission_id) GROUP BY admission_id, admit_time, until ORDER BY admission_id
"""
TESTS_AND_DAYS = """
    SELECT (SELECT count(*) FROM ({tests}) SEMI JOIN sampled_stays USING (admission_id)),
           sum(date_diff('second', admit_time, until)) / 86400
    FROM sampled_stays
"""
ICU_UNITS = """
    SELECT unit, avg(icu::INTEGER) > 0.5 FROM locations JOIN admissions USING (admission_id)
    GROUP BY unit HAVING count(DISTINCT patient_id) > 10 ORDER BY unit
"""


def profile_tables(db: Connection, provenance: Provenance, study: Study) -> dict[str, TableProfile]:
    """Measure each table on a sample of the stays that have ended, and the rate of the outcome's tests."""
    db.execute(SAMPLE)
    profiles = {}
    for table in provenance.tables:
        add_stay_hours(db, table, "sampled_stays", "sampled_hours")
        profiles[table] = profile_table(db, table, "sampled_stays", "sampled_hours")
    tests, days = db.sql(TESTS_AND_DAYS.format(tests=outcome_of(study).testing)).fetchall()[0]
    return profiles | {OUTCOME_TESTS: TableProfile(tests / max(days or 0, 1))}


def add_stay_hours(db: Connection, table: str, stays: str, name: str) -> None:
    """Make the table `name`: each stay's rows in each hour, and whether any of them fills each optional column.

    `stays` names a table of `admission_id`, `admit_time` and `until`. A row without a time counts from admission.
    """
    own_time = next((column for column in ("time", "start_time") if column in COLUMNS[table]), "NULL")
    filled = "".join(f", count({column}) > 0 AS {column}" for column in OPTIONAL_COLUMNS.get(table, ()))
    filled += f", bool_or({own_time}::TIME != '00:00') IS TRUE AS {CLOCK_TIME}"
    time = f"coalesce({own_time}, stays.admit_time)"
    known_at = "known_at" if own_time == "time" else time
    db.execute(STAY_HOURS.format(name=name, table=table, stays=stays, time=time, known_at=known_at, filled=filled))


def waits(db: Connection, stays: str, name: str) -> pd.DataFrame:
    """For each stay: its length in `hours`, its number of `rows`, and the hours until its `first_row` was known."""
    return db.sql(WAITS.format(stays=stays, name=name)).df()


def profile_table(db: Connection, table: str, stays: str, name: str) -> TableProfile:
    """Summarise what `add_stay_hours` made."""
    found = waits(db, stays, name)
    silent = []
    for hours in HOURS:
        first_rows = found.first_row[found.hours >= hours].fillna(np.inf)
        silent.append(_share((first_rows >= hours).sum(), len(first_rows)) if hours else 1.0)
    filled = {
        column: _share(*db.sql(f"SELECT count(*) FILTER ({column}), count(*) FROM {name}").fetchall()[0])
        for column in (*OPTIONAL_COLUMNS.get(table, ()), CLOCK_TIME)
    }
    is_icu = dict(db.sql(ICU_UNITS).fetchall()) if table == "locations" else {}
    return TableProfile(float(found.rows.sum() / max(found.hours.sum() / 24, 1)), silent, filled, is_icu)


def _share(part: int, whole: int) -> float:
    """Laplace's rule keeps a share away from 0 and 1. A model stores it, so it must not give a small count away."""
    rarer = min(part, whole - part)
    share = float(f"{((min(HIDDEN_AS, whole / 2) if is_hidden(rarer) else rarer) + 1) / (whole + 2):.2g}")
    return share if rarer == part else round(1 - share, 9)
