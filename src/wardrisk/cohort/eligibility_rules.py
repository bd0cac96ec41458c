"""The rules that decide which patients get a prediction at which times. Training and the ward's list share them."""

from datetime import datetime
from typing import Any

from wardrisk.cohort.eligibility import happened_by
from wardrisk.cohort.exclusion import Exclusion, interval
from wardrisk.cohort.outcomes import outcome_of
from wardrisk.cohort.places import placed
from wardrisk.database import Connection, literal
from wardrisk.settings.duration import duration, in_words, moment
from wardrisk.settings.study import Anchor, Study

CANDIDATES = """
    CREATE OR REPLACE VIEW candidates AS
    WITH latest_episodes AS (
        SELECT t.admission_id, index_time, max(anchor_time) AS reached_icu
        FROM times t JOIN icu_episodes e ON e.admission_id = t.admission_id AND anchor_time <= index_time GROUP BY ALL
    )
    SELECT * FROM ({placed}) JOIN stays USING (admission_id) LEFT JOIN latest_episodes USING (admission_id, index_time)
"""


def judge_candidates(db: Connection, times: str, exclusions: list[Exclusion], now: datetime | None = None) -> None:
    """Add the table `judged`, which gives each of the `times` the position of the first `exclusion` to remove it."""
    db.execute(f"CREATE OR REPLACE TABLE times AS {times}")
    at = f"least(index_time, {literal(now)}::TIMESTAMP)" if now else "index_time"
    db.execute(CANDIDATES.format(placed=placed("FROM times", at)))
    cases = " ".join(f"WHEN {exclusion.condition} THEN {number}" for number, exclusion in enumerate(exclusions))
    db.execute(f"""
        CREATE OR REPLACE TABLE judged AS
        SELECT admission_id, index_time, CASE {cases} END AS exclusion FROM candidates
    """)
    db.execute("DROP VIEW candidates; DROP TABLE times")


def exclusions_of(study: Study, now: datetime | None = None) -> list[Exclusion]:
    """The exclusions in order, hindsight last. With `now`, they suit the records as they then stood, open stays too."""
    found = [
        *_by_patient(study, now),
        *_by_place(study, now),
        *(_by_condition(name, condition) for name, condition in study.exclude.items()),
        *_by_outcome(study),
    ]
    return sorted(found, key=lambda exclusion: exclusion.hindsight)


def _by_patient(study: Study, now: datetime | None) -> list[Exclusion]:
    found = []
    if study.start and not now:
        start = literal(moment(study.start, "study.start"))
        found.append(Exclusion(f"admitted before {study.start} (history only)", "", f"admit_time < {start}"))
    young = f"{study.min_age:g} years old, or of unknown age"
    found.append(
        Exclusion(f"under {young}", f"Under {study.min_age:g} years old", f"(age >= {study.min_age}) IS NOT TRUE")
    )
    if not now:
        found.append(Exclusion("still in hospital", "", "discharge_time IS NULL"))
    return found


def _by_place(study: Study, now: datetime | None) -> list[Exclusion]:
    icu = study.anchor == Anchor.icu
    place, wait = "the ICU" if icu else "hospital", duration(study.predict_at)
    gone = _gone(study)
    found = [Exclusion("never in the ICU", "Not in the ICU", "anchor_time IS NULL")] if icu else []
    if study.first_stay_only:
        earlier = f"""
            EXISTS (SELECT 1 FROM stays s WHERE s.patient_id = candidates.patient_id AND s.age >= {study.min_age}
                    AND s.anchor_time < candidates.anchor_time)
        """
        rule = f"not the patient's first stay in {place}"
        found.append(Exclusion(rule, f"Not the patient's first stay in {place}", earlier))
    if study.min_stay:
        short = f"episode_end - anchor_time < {interval(duration(study.min_stay))}"
        status = f"In {place} for under {in_words(duration(study.min_stay))}"
        found.append(
            Exclusion(
                f"under {study.min_stay} in {place}", status, short if study.retrospective else f"{short} AND {gone}"
            )
        )
    if study.daily or not study.min_stay or duration(study.min_stay) < wait:
        status = f"Not in {place}" if study.daily else f"Left {place} within {in_words(wait)}"
        found.append(Exclusion(f"left {place} before the index time", status, f"index_time >= first_index AND {gone}"))
    if icu and study.daily:
        returned = f"reached_icu > anchor_time AND reached_icu + {interval(wait)} > index_time"
        found.append(Exclusion(f"back in the ICU for under {study.predict_at}", _too_early(study), returned))
    if now:
        early = f"index_time < first_index OR index_time > {literal(now)}"
        found.append(Exclusion("index time not yet reached", _too_early(study), early))
    return found


def _gone(study: Study) -> str:
    """SQL for the patient having left. The last moment of a stay can be an index time, but not that of a round."""
    gone = f"discharge_time {'<=' if study.round_time else '<'} index_time"
    if study.anchor == Anchor.icu:
        gone += " OR NOT in_icu" if study.round_time else " OR NOT (in_icu OR just_left_icu)"
        gone += "" if study.daily else " OR reached_icu > anchor_time"
    return f"({gone})"


def _too_early(study: Study) -> str:
    wait = duration(study.predict_at)
    if study.anchor == Anchor.admission_day:
        return f"Not scored before day {wait.days + 1} of the stay"
    arrived = "Reached the ICU" if study.anchor == Anchor.icu else "Admitted"
    if study.round_time:
        return f"{arrived} under {in_words(wait)} before the {study.round} round, or since"
    return f"{arrived} under {in_words(wait)} ago"


def _by_condition(name: str, condition: dict[str, Any]) -> Exclusion:
    """One entry of `study.exclude`. All of its parts must hold, and any name in a list will do."""
    parts = []
    for key, value in condition.items():
        if key == "age_at_least":
            parts.append(f"age >= {value}")
        elif key == "age_under":
            parts.append(f"age < {value}")
        elif key == "event":
            parts.append(f"""
                EXISTS (SELECT 1 FROM events e WHERE e.admission_id = candidates.admission_id
                        AND e.known_at <= candidates.index_time AND e.value IS DISTINCT FROM 0
                        AND {_is_one_of("e.name", value)})
            """)
        else:
            parts.append(_is_one_of(key, value))
    return Exclusion(f"excluded by the study: {name}", f"Not covered: {name}", " AND ".join(parts))


def _is_one_of(column: str, names: list[str]) -> str:
    """SQL that compares names whatever their case and spacing."""
    listed = ", ".join(f"lower({literal(''.join(name.split()))})" for name in names)
    return f"lower(replace({column}, ' ', '')) IN ({listed})"


def unmatched_names(db: Connection, study: Study) -> list[str]:
    """Warn of each name in `study.exclude` that no record has, since a misspelt one would exclude nobody."""
    columns = {"unit": ("locations", "unit"), "event": ("events", "name")}
    warnings = []
    for exclusion, condition in study.exclude.items():
        for key, names in condition.items():
            table, column = columns.get(key, ("admissions", key))
            warnings += [
                f"No record has the {key} {name!r}: check study.exclude.{exclusion}."
                for name in (names if isinstance(names, list) else [])
                if not db.sql(f"SELECT 1 FROM {table} WHERE {_is_one_of(column, [name])} LIMIT 1").fetchall()
            ]
    return warnings


def _by_outcome(study: Study) -> list[Exclusion]:
    outcome = outcome_of(study)
    if not outcome.sign_in_words:
        return outcome.exclusions
    happened = happened_by(study, "outcome_time", "index_time")
    known = f"early_sign_known_at <= index_time OR {happened} AND outcome_known_at <= index_time"
    rule, status = f"{outcome.sign_in_words} by the index time", outcome.known_status
    return [
        Exclusion(rule, status, known),
        Exclusion(f"{rule}, reported after it (hindsight)", status, f"early_sign OR {happened}", hindsight=True),
        *outcome.exclusions,
    ]
