"""The tables `stays` and `index_rows`, from which eligibility, labels and features are all worked out."""

from wardrisk.cohort.exclusion import interval
from wardrisk.cohort.outcomes import outcome_of
from wardrisk.cohort.places import add_places, placed
from wardrisk.database import Connection
from wardrisk.errors import InputError
from wardrisk.settings.duration import duration
from wardrisk.settings.study import Anchor, Study
from wardrisk.sources.schema import Provenance

FIRST_EPISODES = {
    Anchor.admission: "SELECT admission_id, admit_time AS anchor_time, discharge_time AS episode_end FROM admissions",
    Anchor.admission_day: """
        SELECT admission_id, admit_time::DATE::TIMESTAMP AS anchor_time, discharge_time AS episode_end FROM admissions
    """,
    Anchor.icu: "SELECT admission_id, anchor_time, episode_end FROM icu_episodes WHERE number = 1",
}

STAYS = """
    CREATE OR REPLACE TABLE stays AS
    WITH timed AS (
        SELECT * REPLACE (least(episode_end, discharge_time) AS episode_end), anchor_time + {predict_at} AS first_index
        FROM admissions LEFT JOIN ({episodes}) USING (admission_id)
    ),
    shown AS (
        SELECT admission_id, bool_or(is_outcome) AS has_outcome, min(time) FILTER (is_outcome) AS outcome_time,
               min(known_at) FILTER (is_outcome AND time IS NOT NULL) AS outcome_known_at,
               bool_or(early) AS early_sign, bool_or(on_admission) AS sign_on_admission,
               min(known_at) FILTER (early OR on_admission) AS early_sign_known_at
        FROM (
            SELECT *, is_case AND (time > discharge_time) IS NOT TRUE AS is_outcome, {early} AS early
            FROM signs JOIN timed USING (admission_id)
        )
        GROUP BY admission_id
    ),
    coded AS (
        SELECT admission_id, bool_or(rank IS DISTINCT FROM 0) AS coded,
               bool_or(present_on_admission OR rank <= 1) AS coded_on_arrival,
               bool_or(undetermined_on_admission) AS coded_undetermined
        FROM diagnoses JOIN diagnosis_codes USING (code, system) WHERE is_outcome GROUP BY admission_id
    )
    SELECT * REPLACE (has_outcome IS TRUE AS has_outcome, coded IS TRUE AS coded)
    FROM timed LEFT JOIN shown USING (admission_id) LEFT JOIN coded USING (admission_id)
"""
INDEX_ROWS = """
    CREATE OR REPLACE TABLE index_rows AS
    SELECT (row_number() OVER (ORDER BY admission_id, index_time) - 1)::INTEGER AS row,
           * EXCLUDE (outcome_known_at, early_sign, sign_on_admission, early_sign_known_at, coded_undetermined)
    FROM (SELECT admission_id, index_time, unit FROM ({placed})) JOIN stays USING (admission_id)
"""


def required_tables(study: Study) -> dict[str, str]:
    """The tables without which there is no cohort, each with its use."""
    tables = {outcome_of(study).table: "its outcome"}
    if study.anchor == Anchor.icu:
        tables["locations"] = "its ICU episodes"
    for name, condition in study.exclude.items():
        for key, table in (("unit", "locations"), ("event", "events")):
            if key in condition:
                tables.setdefault(table, f"the exclusion {name!r}")
    return tables


def require_tables(study: Study, provenance: Provenance) -> None:
    outcome = outcome_of(study)
    codes_would_do = study.outcome.codes and "diagnoses" in provenance.tables and not (study.daily or study.horizon)
    for table, use in required_tables(study).items():
        if table not in provenance.tables:
            instead = ", or set study.outcome.by=codes" if table == outcome.table and codes_would_do else ""
            raise InputError(
                f"Study {study.name} needs the table {table} for {use}, and the {provenance.source} source has "
                f"none. Add the table{instead}."
            )


def add_stays(db: Connection, study: Study) -> None:
    """Add the table `stays`: each admission with its first episode, its earliest index time and its outcome."""
    add_places(db)
    db.execute(f"CREATE OR REPLACE TABLE signs AS {outcome_of(study).signs}")
    predict_at, early = interval(duration(study.predict_at)), happened_by(study, "time", "first_index")
    db.execute(STAYS.format(episodes=FIRST_EPISODES[study.anchor], predict_at=predict_at, early=early))


def add_index_rows(db: Connection, times: str) -> None:
    """Add the table `index_rows`, one row a prediction, from a query that gives `admission_id` and `index_time`."""
    db.execute(INDEX_ROWS.format(placed=placed(times)))


def happened_by(study: Study, time: str, index_time: str) -> str:
    """SQL for an event being in the past at an index time. Midnight belongs to the calendar day that it begins."""
    begins_a_day = study.anchor == Anchor.admission_day and not study.round_time
    return f"{time} {'<' if begins_a_day else '<='} {index_time}"
