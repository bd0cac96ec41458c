"""Whether today's records are as full as those that a model learned from. A gap would quietly lower everyone's risk."""

from datetime import datetime, timedelta

import numpy as np
from scipy.special import bdtr

from wardrisk.database import Connection
from wardrisk.features.feeds import OUTCOME_TESTS, arrivals, bed_days
from wardrisk.features.matrix import FeatureMatrix
from wardrisk.features.sql import LOOK_BACK_DAYS
from wardrisk.features.summary import Feed
from wardrisk.features.variables import States
from wardrisk.training.reference import rows_by_group
from wardrisk.ward.stored import StoredModel

DAY = timedelta(days=1)
SPARSE_WINDOW = timedelta(days=14)  # for a feed that brings too little in a day to tell
ENOUGH_EXPECTED = 20  # events, for their absence to mean something
LEAST_SHARE = 0.3  # of what is usual
LEAST_SILENCE = timedelta(hours=6)
BEYOND_CHANCE = 1e-6
HISTORY = ("previous_", "curated:hist_cdi", "curated:day90_hospit")

LATELY = "SELECT count(*) FILTER (time > $since), max(time) FROM ({arrivals}) WHERE time <= $until"
# Orders can be dated ahead, and known-at times are later than the charting, so neither says when an extract was pulled.
LAST_CHARTED = """
    SELECT max(time) FROM (
        SELECT unnest([admit_time, discharge_time]) AS time FROM admissions UNION ALL SELECT start_time FROM locations
        UNION ALL SELECT time FROM labs UNION ALL SELECT time FROM vitals UNION ALL SELECT time FROM braden
    ) WHERE time <= $now
"""


def latest_time_to_score(db: Connection, stored: StoredModel, now: datetime) -> datetime:
    """Now, or the end of an extract that was plainly pulled earlier in the last day."""
    pulled = db.execute(LAST_CHARTED, {"now": now}).fetchall()[0][0]
    if pulled is None or now - pulled > DAY:
        return now
    missed = bed_days(db, pulled, now) * sum(stored.facts.features.feeds[table].per_bed_day for table in stored.tables)
    return pulled if missed >= ENOUGH_EXPECTED else now


def stopped_feeds(db: Connection, stored: StoredModel, at: datetime) -> list[str]:
    """Describe each of a model's feeds that has gone quiet by `at`, against its habits in training."""
    found = {
        feed: _silence(db, feed, stored.facts.features.feeds[feed], at) for feed in (*stored.tables, OUTCOME_TESTS)
    }
    return [f"{feed}: {problem}" for feed, problem in found.items() if problem]


def lost_variables(stored: StoredModel, features: FeatureMatrix, newest: np.ndarray) -> list[str]:
    """Describe each group of variables that few of today's patients have, as when a column is lost or renamed."""
    reference, problems = stored.facts.reference, {}
    for rows in (features, features[np.flatnonzero(newest)]):
        patients, today = rows.shape[0], rows_by_group(States.of(rows, stored.model.variables))
        for group, stays in reference.groups.items():
            usual = min(stays / reference.stays, 0.99)
            if today[group] < LEAST_SHARE * usual * patients and bdtr(today[group], patients, usual) < BEYOND_CHANCE:
                problems[group] = (
                    f"{today[group] / patients:.0%} of recent patients have any `{group}` variable that the model "
                    f"knows, against {stays / reference.stays:.0%} in training: has a column or a naming changed?"
                )
    return list(problems.values())


def lost_history(stored: StoredModel, start: datetime, at: datetime, patients: int) -> list[str]:
    """Object to an extract that reaches back under half as far as the model's look-back did in training."""
    facts = stored.facts
    trained_on = datetime.fromisoformat(facts.training.ended) - datetime.fromisoformat(facts.features.extract_start)
    needed, held = min(trained_on.days, LOOK_BACK_DAYS), (at - start).days
    looks_back = any(variable.name.startswith(HISTORY) for variable in stored.model.variables)
    if looks_back and patients >= ENOUGH_EXPECTED and held < needed / 2:
        return [f"history: the extract reaches back {held} days, and the model reads {needed} days of earlier stays"]
    return []


def _silence(db: Connection, feed: str, usual: Feed, at: datetime) -> str | None:
    for window in (SPARSE_WINDOW,) if feed == "diagnoses" else (DAY, SPARSE_WINDOW):  # coders keep weekends
        if (expected := usual.per_bed_day * bed_days(db, at - window, at)) >= ENOUGH_EXPECTED:
            break
    else:
        return None
    events, latest = db.execute(LATELY.format(arrivals=arrivals(feed)), {"since": at - window, "until": at}).fetchall()[
        0
    ]
    allowed = timedelta(hours=1.5 * usual.longest_silence_hours) if usual.longest_silence_hours else window
    if latest is None:
        return f"no rows up to {at:%Y-%m-%d %H:%M}"
    if at - latest > max(allowed, LEAST_SILENCE) and expected * ((at - latest) / window) >= ENOUGH_EXPECTED:
        return f"nothing since {latest:%Y-%m-%d %H:%M}"
    if events < LEAST_SHARE * expected:
        return f"{events:,} rows in the last {window.days * 24} h, where {expected:,.0f} are usual"
    return None
