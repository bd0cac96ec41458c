"""The time to score at, when the command names none."""

from datetime import datetime, timedelta

from wardrisk.cohort.index_times import latest_round
from wardrisk.database import Connection
from wardrisk.settings.study import Study

DAY = timedelta(days=1)
STAYS = 25  # the number of most recently charted stays, whose times show how busy the hospital was
STRAYS = 5  # up to this many of them may have a mistyped time that lies after all the others
LULL = timedelta(minutes=15)  # a pause in charting that is ordinary however busy the hospital is
NEAR_A_ROUND = timedelta(minutes=45)

# Orders can be dated ahead, and results come later than the charting, so neither says when an extract was pulled.
LAST_CHARTED = f"""
    SELECT max(time) AS last FROM (
        SELECT admission_id, unnest([admit_time, discharge_time]) AS time FROM admissions
        UNION ALL SELECT admission_id, start_time FROM locations
        UNION ALL SELECT admission_id, time FROM labs
        UNION ALL SELECT admission_id, time FROM vitals
        UNION ALL SELECT admission_id, time FROM braden
    ) WHERE time <= $now GROUP BY admission_id ORDER BY last DESC LIMIT {STAYS}
"""


def last_charted(db: Connection, now: datetime) -> tuple[datetime, timedelta] | None:
    """Return when the charting ends, and how long a pause in it would have been ordinary. Stray dates do not count."""
    times = [time for (time,) in db.execute(LAST_CHARTED, {"now": now}).fetchall()]
    if len(times) < STAYS:
        return (times[0], DAY) if times else None
    pause = max(times[STRAYS] - times[-1], LULL)
    end = times[STRAYS]
    for time in reversed(times[:STRAYS]):
        end = time if time - end <= pause else end
    return end, pause


def time_to_score(db: Connection, study: Study, now: datetime) -> datetime:
    """Return `now`, or the end of the extract if that was clearly pulled earlier in the last day."""
    found = last_charted(db, now)
    if not found or not found[1] < now - found[0] <= DAY:
        return now
    end, pause = found
    # An extract that was pulled at a round ends a little before it.
    next_round = latest_round(study, min(end + max(pause, NEAR_A_ROUND), now))
    return max(end, next_round or end)
