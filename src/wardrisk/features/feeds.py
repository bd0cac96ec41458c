"""Whether the records are still arriving. A feed that stops would quietly lower everyone's risk."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

from wardrisk.database import Connection
from wardrisk.features.summary import Feed
from wardrisk.sources.schema import Provenance

ARRIVAL = {"admissions": "admit_time", "locations": "start_time"}  # in other tables, known_at
WINDOW = timedelta(days=1)
SPARSE_WINDOW = timedelta(days=14)  # for a feed that brings too little in a day to tell
ENOUGH_EXPECTED = 20  # events, for their absence to mean something
LEAST_SHARE = 0.3  # of the usual volume
LEAST_SILENCE = timedelta(hours=6)

BED_DAYS = """
    SELECT coalesce(sum(date_diff('second', greatest(admit_time, $since), least(discharge_time, $until))), 0) / 86400
    FROM admissions WHERE admit_time < $until AND coalesce(discharge_time, $until) > $since
"""
USUAL = """
    SELECT coalesce(sum(events), 0), max(silence) FROM (
        SELECT count(*) AS events, date_diff('hour', lag(hour) OVER (ORDER BY hour), hour) + 1 AS silence
        FROM (SELECT date_trunc('hour', {time}) AS hour FROM {table} WHERE {time} BETWEEN $since AND $until)
        GROUP BY hour
    )
"""
LATELY = "SELECT count(*) FILTER ({time} > $since), max({time}) FROM {table} WHERE {time} <= $until"


def extract_span(db: Connection) -> tuple[datetime, datetime]:
    """The first admission, and the last admission or discharge."""
    return db.sql("SELECT min(admit_time), greatest(max(admit_time), max(discharge_time)) FROM admissions").fetchall()[
        0
    ]


def usual_feeds(db: Connection, provenance: Provenance) -> dict[str, Feed]:
    """Measure each table over the extract, less its first twentieth, in which the hospital may still be filling."""
    start, end = extract_span(db)
    span = {"since": start + (end - start) / 20, "until": end}
    bed_days = db.execute(BED_DAYS, span).fetchall()[0][0]
    feeds = {}
    for table in provenance.tables:
        events, silence = db.execute(_for(USUAL, table), span).fetchall()[0]
        feeds[table] = Feed(events / max(bed_days, 1), silence if provenance.calendar == "true" else None)
    return feeds


def stopped_feeds(db: Connection, usual: Mapping[str, Feed], tables: Iterable[str], at: datetime) -> list[str]:
    """Describe each of `tables` that has gone quiet by `at`, against its habits in training."""
    problems = []
    for table in tables:
        feed = usual[table]
        for window in (WINDOW, SPARSE_WINDOW):
            span = {"since": at - window, "until": at}
            expected = feed.per_bed_day * db.execute(BED_DAYS, span).fetchall()[0][0]
            if expected >= ENOUGH_EXPECTED and not (table == "diagnoses" and window == WINDOW):  # coders keep weekends
                break
        else:
            continue
        events, latest = db.execute(_for(LATELY, table), span).fetchall()[0]
        silence = timedelta(hours=1.5 * feed.longest_silence_hours) if feed.longest_silence_hours else window
        if latest is None:
            problems.append(f"{table}: no rows up to {at:%Y-%m-%d %H:%M}")
        elif at - latest > max(silence, LEAST_SILENCE) and expected * ((at - latest) / window) >= ENOUGH_EXPECTED:
            problems.append(f"{table}: nothing since {latest:%Y-%m-%d %H:%M}")
        elif events < LEAST_SHARE * expected:
            problems.append(
                f"{table}: {events:,} rows in the last {window.days * 24} h, where {expected:,.0f} are usual"
            )
    return problems


def _for(query: str, table: str) -> str:
    return query.format(table=table, time=ARRIVAL.get(table, "known_at"))
