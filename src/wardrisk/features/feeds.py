"""How each table's events usually arrive, so that scoring can tell when one has stopped."""

from datetime import datetime

from wardrisk.database import Connection
from wardrisk.features.overview import Feed
from wardrisk.sources.schema import Provenance
from wardrisk.sources.span import extract_span

OUTCOME_TESTS = "tests for the outcome"  # a feed of their own, since a renamed test leaves its table as busy as ever
ARRIVALS = {
    "admissions": "SELECT admit_time AS time FROM admissions",
    "locations": "SELECT start_time AS time FROM locations",
    OUTCOME_TESTS: "SELECT known_at AS time FROM microbiology JOIN organism_tests USING (test, result)",
}

BED_DAYS = """
    SELECT coalesce(sum(date_diff('second', greatest(admit_time, $since), least(discharge_time, $until))), 0) / 86400
    FROM admissions WHERE admit_time < $until AND coalesce(discharge_time, $until) > $since
"""
USUAL = """
    SELECT coalesce(sum(events), 0), max(silence) FROM (
        SELECT count(*) AS events, date_diff('hour', lag(hour) OVER (ORDER BY hour), hour) + 1 AS silence
        FROM (SELECT date_trunc('hour', time) AS hour FROM ({arrivals}) WHERE time BETWEEN $since AND $until)
        GROUP BY hour
    )
"""


def arrivals(feed: str) -> str:
    """SQL for the `time` at which each of a feed's rows became known."""
    return ARRIVALS.get(feed, f"SELECT known_at AS time FROM {feed}")


def bed_days(db: Connection, since: datetime, until: datetime) -> float:
    return db.execute(BED_DAYS, {"since": since, "until": until}).fetchall()[0][0]


def usual_feeds(db: Connection, provenance: Provenance) -> dict[str, Feed]:
    """Measure each feed over the extract, less its first twentieth, in which the hospital may still be filling."""
    start, end = extract_span(db)
    span = {"since": start + (end - start) / 20, "until": end}
    occupied, feeds = max(bed_days(db, **span), 1), {}
    for feed in (*provenance.tables, OUTCOME_TESTS):
        events, silence = db.execute(USUAL.format(arrivals=arrivals(feed)), span).fetchall()[0]
        feeds[feed] = Feed(events / occupied, silence if provenance.calendar == "true" else None)
    return feeds
