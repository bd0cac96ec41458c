"""The rules that decide which stays get a prediction, and when. Training and scoring share them."""

from datetime import datetime, timedelta
from typing import NamedTuple

from wardrisk.database import Connection, literal
from wardrisk.errors import InputError
from wardrisk.settings.duration import duration, moment
from wardrisk.settings.study import Anchor, Evidence, Study
from wardrisk.sources.schema import Provenance


class Rule(NamedTuple):
    removes: str  # in words
    when: str  # SQL over the table `stays`


# A move from one ICU bed to another continues the episode, even if one row ends at 13:59 and the next begins at 14:00.
FIRST_ICU_EPISODE = """
    WITH beds AS (
        SELECT admission_id, start_time, coalesce(end_time, 'infinity') AS until,
               start_time - INTERVAL 1 MINUTE > max(until) OVER earlier AS begins_another
        FROM locations WHERE icu
        WINDOW earlier AS (PARTITION BY admission_id ORDER BY start_time, until ROWS UNBOUNDED PRECEDING
                           EXCLUDE CURRENT ROW)
    )
    SELECT admission_id, min(start_time) AS anchor_time, nullif(max(until), 'infinity') AS episode_end
    FROM (FROM beds QUALIFY bool_or(begins_another) OVER (PARTITION BY admission_id ORDER BY start_time) IS NOT TRUE)
    GROUP BY admission_id
"""
EPISODES = {
    Anchor.admission: "SELECT admission_id, admit_time AS anchor_time, discharge_time AS episode_end FROM admissions",
    Anchor.admission_day: """
        SELECT admission_id, admit_time::DATE::TIMESTAMP AS anchor_time, discharge_time AS episode_end FROM admissions
    """,
    Anchor.icu: FIRST_ICU_EPISODE,
}

STAYS = """
    CREATE OR REPLACE TABLE stays AS
    WITH episodes AS ({episodes}),
    charted AS (
        SELECT admission_id, min(time) AS first_sign, min(known_at) AS sign_known_at,
               min(time) FILTER (is_outcome AND time <= coalesce(discharge_time, 'infinity')) AS outcome_time
        FROM ({signs}) JOIN admissions USING (admission_id) GROUP BY admission_id
    ),
    coded AS (
        SELECT admission_id, bool_or(rank IS DISTINCT FROM 0) AS coded,
               bool_or(present_on_admission OR rank <= 1) AS coded_on_arrival
        FROM diagnoses JOIN diagnosis_codes USING (code, system) WHERE is_outcome GROUP BY admission_id
    )
    SELECT * REPLACE (least(episode_end, discharge_time) AS episode_end, coded IS TRUE AS coded),
           anchor_time + $predict_at AS first_index
    FROM admissions
    LEFT JOIN episodes USING (admission_id) LEFT JOIN charted USING (admission_id) LEFT JOIN coded USING (admission_id)
"""

# One row a prediction, from a query that gives `admission_id` and `index_time`.
INDEX_ROWS = """
    CREATE OR REPLACE TABLE index_rows AS
    WITH placed AS (
        SELECT t.admission_id, index_time, arg_max(unit, (start_time, unit)) AS unit
        FROM ({times}) t LEFT JOIN locations l ON l.admission_id = t.admission_id AND start_time <= index_time
        GROUP BY ALL
    )
    SELECT (row_number() OVER (ORDER BY admission_id, index_time) - 1)::INTEGER AS row, *
    FROM placed JOIN stays USING (admission_id)
"""


def required_tables(study: Study) -> dict[str, str]:
    """The tables without which there is no cohort, each with its use."""
    outcome = "diagnoses" if study.outcome.by == Evidence.codes else str(study.outcome.by)
    return {outcome: "its outcome"} | ({"locations": "its ICU episodes"} if study.anchor == Anchor.icu else {})


def require_tables(study: Study, provenance: Provenance) -> None:
    for table, use in required_tables(study).items():
        if table not in provenance.tables:
            instead = table == study.outcome.by and study.outcome.codes and "diagnoses" in provenance.tables
            instead = instead and not study.daily
            raise InputError(
                f"Study {study.name} needs the table {table} for {use}, and the {provenance.source} source has "
                f"none. Add the table{', or set study.outcome.by=codes' if instead else ''}."
            )


def add_stays(db: Connection, study: Study) -> None:
    """Add the table `stays`: each admission with its episode, first index time and evidence of the outcome."""
    signs = "SELECT admission_id, time, known_at, true AS is_outcome FROM positives"
    if study.outcome.stages:
        stages = ", ".join(map(literal, study.outcome.stages))
        signs = f"SELECT admission_id, time, known_at, stage IN ({stages}) AS is_outcome FROM wounds"
    db.execute(STAYS.format(episodes=EPISODES[study.anchor], signs=signs), {"predict_at": duration(study.predict_at)})


def add_index_rows(db: Connection, times: str) -> None:
    db.execute(INDEX_ROWS.format(times=times))


def happened_by(study: Study, time: str, index_time: str) -> str:
    """SQL for an event being in the past at an index time. Midnight belongs to the calendar day that it begins."""
    return f"{time} {'<' if study.anchor == Anchor.admission_day else '<='} {index_time}"


def rules(study: Study, now: datetime | None = None) -> list[Rule]:
    """The exclusions, in order: for a cohort, or with open stays too, from the records as they stood at `now`."""
    place = "the ICU" if study.anchor == Anchor.icu else "hospital"
    found = []
    if study.start and not now:
        start = literal(moment(study.start, "study.start"))
        found.append(Rule(f"admitted before {study.start} (history only)", f"admit_time < {start}"))
    found.append(Rule(f"under {study.min_age:g} years old, or of unknown age", f"(age >= {study.min_age}) IS NOT TRUE"))
    if not now:
        found.append(Rule("still in hospital", "discharge_time IS NULL"))
    if study.anchor == Anchor.icu:
        found.append(Rule("never in the ICU", "anchor_time IS NULL"))
    if study.first_stay_only:
        first = f"min(anchor_time) FILTER (age >= {study.min_age}) OVER (PARTITION BY patient_id)"
        found.append(Rule(f"not the patient's first stay in {place}", f"anchor_time > {first}"))
    if study.min_stay:
        shortest = _interval(duration(study.min_stay))
        found.append(Rule(f"under {study.min_stay} in {place}", f"episode_end - anchor_time < {shortest}"))
    if not study.min_stay or duration(study.min_stay) < duration(study.predict_at):
        found.append(Rule(f"left {place} before the index time", "episode_end < first_index"))
    if now:
        found.append(Rule("index time not yet reached", f"first_index > {literal(now)}"))
    return found + _present_at_index(study)


def _present_at_index(study: Study) -> list[Rule]:
    found = []
    if study.outcome.stages or study.outcome.organism:
        sign = "pressure injury charted" if study.outcome.stages else "positive test"
        early = happened_by(study, "first_sign", "first_index")
        found.append(Rule(f"{sign} by the index time", f"{early} AND sign_known_at <= first_index"))
        found.append(Rule(f"{sign} by the index time, reported after it (hindsight)", early))
    if study.outcome.codes and study.outcome.by != Evidence.microbiology:
        found.append(Rule("coded as present on admission, principal or admitting (hindsight)", "coded_on_arrival"))
    return found


def apply_rules(db: Connection, exclusions: list[Rule], among: str = "true") -> dict[str, int]:
    """Add the table `eligible`, and count the stays that each rule was the first to remove."""
    cases = " ".join(f"WHEN {rule.when} THEN {number}" for number, rule in enumerate(exclusions))
    db.execute(f"CREATE OR REPLACE TABLE judged AS SELECT *, CASE {cases} END AS rule FROM stays")
    db.execute(f"CREATE OR REPLACE TABLE eligible AS FROM judged WHERE rule IS NULL AND {among}")
    counts = dict(db.sql(f"SELECT rule, count(*) FROM judged WHERE {among} GROUP BY rule").fetchall())
    return {rule.removes: counts.get(number, 0) for number, rule in enumerate(exclusions)}


def _interval(length: timedelta) -> str:
    return f"INTERVAL {int(length.total_seconds())} SECOND"
