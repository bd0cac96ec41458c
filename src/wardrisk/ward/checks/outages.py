"""Periods in which records did not arrive, and tables that are thinner than they were in training."""

from dataclasses import replace
from datetime import datetime, timedelta

import pandas as pd
from scipy.special import pdtr

from wardrisk.cohort.coverage.feeds import DISCHARGES, OUTCOME_TESTING, Feed, feeds_of
from wardrisk.cohort.coverage.gaps import find_gaps, gaps_in_words
from wardrisk.cohort.outcomes import outcome_of
from wardrisk.database import Connection, in_schema
from wardrisk.features.overview import TableProfile
from wardrisk.settings.study import Study
from wardrisk.ward.checks.fault import BEYOND_CHANCE, Fault

LONG_STAY = timedelta(days=14)  # patients whose admissions were lost longer ago than this have nearly all left
MOST_GONE_HOME = 0.25  # of the list, before it is refused
# A period in days, the share of the usual rows below which a table is too thin, and whether that stops the list.
TOO_THIN = ((1, 0.3, True), (28, 0.1, True), (7, 0.6, False))
LEAST_TESTS = 0.3  # of the usual number for the outcome
LEAST_ROWS_DUE = 200  # rows come in panels, so fewer than this say little

STAYS_IN_GAP = """
    WITH visits AS (
        SELECT admission_id, NULL AS unit, admit_time AS arrived, coalesce(discharge_time, 'infinity') AS gone
        FROM admissions UNION ALL SELECT admission_id, unit, start_time, until FROM spells
    )
    SELECT admission_id, min(greatest(arrived, $start)) AS time FROM visits
    WHERE unit IS NOT DISTINCT FROM $unit AND arrived <= $end AND gone >= $start GROUP BY admission_id
"""
ROWS_AND_BED_DAYS = """
    SELECT (SELECT count(*) FROM ({records}) WHERE known_at > $since),
           coalesce(sum(epoch(until - greatest(admit_time, $since))), 0) / 86400
    FROM checked_stays WHERE until > $since
"""


def recent_gaps(db: Connection, study: Study, tables: list[str], since: datetime, at: datetime) -> list[Fault]:
    """Find the gaps since a time in the tables, in the outcome's testing, and in admissions and discharges."""
    feeds = {feed.name: feed for feed in feeds_of(study, [*tables, DISCHARGES])}
    gaps, faults = find_gaps(db, feeds.values(), since, at), []
    for gap, words in zip(gaps.to_dict("records"), gaps_in_words(gaps, study), strict=True):
        name = gap["feed"]
        if name in ("admissions", DISCHARGES, "locations") and gap["from_the_start"] and not gap["still_open"]:
            continue  # an extract that begins here, whose length is checked apart
        if name == "admissions" and gap["end"] < at - LONG_STAY:
            continue
        if name == DISCHARGES:
            words += ", so patients who have left may still be listed"
        table = {DISCHARGES: "admissions", OUTCOME_TESTING: outcome_of(study).table}.get(name, name)
        faults.append(Fault(table, words, _stays_in(db, gap), _stops_the_list(db, gap, feeds[name])))
    return faults


def earlier_gaps(db: Connection, study: Study, tables: list[str], since: datetime, until: datetime) -> list[Fault]:
    """Find the hospital-wide gaps of an earlier period, from the stays in `checked_stays` alone.

    Other patients' rows from that long ago were never read, so their beds must not count as empty of records.
    """
    feeds = [replace(feed, by_unit=False) for feed in feeds_of(study, tables) if feed.name in tables]
    with in_schema(db, "earlier"):
        db.execute("CREATE TABLE admissions AS FROM main.admissions SEMI JOIN checked_stays USING (admission_id)")
        gaps = find_gaps(db, feeds, since, until).assign(still_open=False)
        faults = [
            Fault(gap["feed"], words, _stays_in(db, gap))
            for gap, words in zip(gaps.to_dict("records"), gaps_in_words(gaps, study), strict=True)
        ]
    db.execute("DROP SCHEMA earlier CASCADE")
    return faults


def thin_table(db: Connection, table: str, records: str, usual: TableProfile, at: datetime) -> list[Fault]:
    """Compare a table's rows with training's, which shows a loss that has no beginning within the extract."""
    for days, least_share, refuses in TOO_THIN:
        query = ROWS_AND_BED_DAYS.format(records=f"FROM {table}")
        rows, bed_days = db.execute(query, {"since": at - timedelta(days)}).fetchall()[0]
        due = usual.per_bed_day * bed_days
        if due >= (LEAST_ROWS_DUE if rows else LEAST_ROWS_DUE / 4) and rows < least_share * due:
            period = "day" if days == 1 else f"{days} days"
            return [Fault(table, f"The last {period} had {rows / due:.0%} of the usual {records}", refuses=refuses)]
    return []


def too_few_tests(db: Connection, study: Study, usual: TableProfile, since: datetime) -> list[Fault]:
    """Compare the outcome's tests with training's, which shows an assay that was renamed before `since`."""
    outcome = outcome_of(study)
    if not outcome.records_negatives or OUTCOME_TESTING in study.ignore_gaps:
        return []
    tests, bed_days = db.execute(ROWS_AND_BED_DAYS.format(records=outcome.testing), {"since": since}).fetchall()[0]
    due = usual.per_bed_day * bed_days
    if tests >= LEAST_TESTS * due or pdtr(tests, due) > BEYOND_CHANCE:
        return []
    return [
        Fault(outcome.table, f"Far fewer {outcome.testing_in_words} are arriving than usual, so cases may be missed")
    ]


def _stays_in(db: Connection, gap: dict) -> pd.DataFrame:
    start = datetime(1900, 1, 1) if gap["from_the_start"] else gap["start"]
    unit = None if pd.isna(gap["unit"]) else gap["unit"]
    return db.execute(STAYS_IN_GAP, {"start": start, "end": gap["end"], "unit": unit}).df()


def _stops_the_list(db: Connection, gap: dict, feed: Feed) -> bool:
    """A gap stops the list if patients are missing from it, many have left, or everyone's records have stopped."""
    if feed.name == "admissions":
        return True
    if feed.name == DISCHARGES:
        return gap["expected"] - gap["seen"] > MOST_GONE_HOME * len(db.table("census"))
    if feed.name == OUTCOME_TESTING:
        unread = db.execute("SELECT 1 FROM unread_results WHERE time >= $start", {"start": gap["start"]}).fetchall()
        if unread:
            return False  # the tests are still arriving, and each of those patients is marked
    everywhere = pd.isna(gap["unit"]) and not gap["partial"]
    return everywhere and gap["still_open"] and feed.per == "bed" and not feed.cases_only
