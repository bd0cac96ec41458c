"""The times at which a study would predict for each row of the table `stays`, before any rule removes some."""

from datetime import datetime, timedelta

from wardrisk.cohort.exclusion import interval
from wardrisk.database import literal
from wardrisk.settings.study import Study


def latest_round(study: Study, at: datetime) -> datetime | None:
    """The last round at or before `at`, if the study predicts at a round."""
    if not study.round_time:
        return None
    today = datetime.combine(at.date(), study.round_time)
    return today if today <= at else today - timedelta(days=1)


def every_index_time(study: Study, now: datetime | None) -> str:
    """A query that gives each stay at least one row, so that the attrition can say which rule removed it."""
    if not study.daily:
        return "SELECT admission_id, first_index AS index_time FROM stays"
    first = "first_index"
    if clock := study.round_time:
        offset = interval(timedelta(hours=clock.hour, minutes=clock.minute))
        first = f"date_trunc('day', first_index - {offset} - INTERVAL 1 MICROSECOND) + INTERVAL 1 DAY + {offset}"
    last = f"least(discharge_time, {literal(now)}::TIMESTAMP)" if now else "discharge_time"
    return f"""
        SELECT admission_id,
               unnest(coalesce(generate_series(first, greatest(first, {last}), INTERVAL 1 DAY), [NULL])) AS index_time
        FROM (SELECT *, {first} AS first FROM stays)
    """


def current_index_time(study: Study, at: datetime) -> str:
    """A query that gives each open stay its latest index time by `at`, or else its first."""
    if round_ := latest_round(study, at):
        time = f"{literal(round_)}::TIMESTAMP"
    elif study.daily:
        days = f"floor(epoch({literal(at)}::TIMESTAMP - first_index) / 86400)::INTEGER"
        time = f"first_index + to_days(greatest({days}, 0))"
    else:
        time = "first_index"
    return f"SELECT admission_id, {time} AS index_time FROM stays WHERE discharge_time IS NULL"
