"""Take the rows that a gap touches out of a study, so that missing records are not learned as normal ones."""

from collections.abc import Iterable
from datetime import datetime

import pandas as pd

from wardrisk.cohort.coverage.feeds import OUTCOME_TESTING, feed_in_words, feeds_of
from wardrisk.cohort.coverage.gaps import find_gaps, gaps_in_words, no_gaps
from wardrisk.cohort.exclusion import Exclusion
from wardrisk.cohort.outcomes import outcome_of
from wardrisk.cohort.outcomes.codes import CODED_ON_ARRIVAL
from wardrisk.database import Connection, literal
from wardrisk.errors import InputError
from wardrisk.settings.study import Study
from wardrisk.sources.schema import Provenance
from wardrisk.sources.span import extract_span

IN_A_GAP = "in a period with a gap in"
GAPS_TO_NAME = 8

# Each stay that was in a gap's place at the time, with the moment from which it was. Of the patients who arrive shortly
# before a gap, only those with short stays escape it, and they are seldom cases. So these all count as `near` it.
STAYS_IN_GAPS = """
    CREATE OR REPLACE TABLE stays_in_gaps AS
    WITH periods AS (
        SELECT feed, unit, if(from_the_start, '-infinity', start) AS begins, if(still_open, 'infinity', "end") AS ends
        FROM found_gaps
    ),
    visits AS (
        SELECT admission_id, NULL AS unit, admit_time AS arrived, coalesce(discharge_time, 'infinity') AS gone
        FROM admissions UNION ALL SELECT admission_id, unit, start_time, until FROM spells
    ),
    usual AS (SELECT quantile_disc(discharge_time - admit_time, 0.95) AS long_stay FROM admissions)
    SELECT feed, admission_id, min(greatest(arrived, begins)) FILTER (gone >= begins) AS since,
           bool_or(v.unit IS NULL AND gone BETWEEN begins AND ends) AS discharged_in_it
    FROM visits v JOIN periods p ON v.unit IS NOT DISTINCT FROM p.unit, usual
    WHERE arrived <= ends AND (gone >= begins OR arrived + long_stay >= begins)
    GROUP BY ALL
"""


def study_gaps(
    db: Connection, study: Study, provenance: Provenance, tables: Iterable[str], now: datetime | None = None
) -> pd.DataFrame:
    """Find the gaps in the outcome's testing, and in `tables`, over the whole extract. Shifted dates show none."""
    since, until = extract_span(db)
    if provenance.calendar != "true" or since is None:
        return no_gaps()
    outcome = outcome_of(study)
    wanted = {*tables, *outcome.tables[1:], *["diagnoses"] * _reads_own_codes(study)}
    if outcome.records_negatives:  # other organisms' tests say nothing of this one's
        wanted -= {outcome.table}
    wanted = wanted & set(provenance.tables) - {"admissions"}
    return find_gaps(db, feeds_of(study, wanted), since, now or until)


def gap_exclusions(db: Connection, study: Study, gaps: pd.DataFrame) -> list[Exclusion]:
    """One exclusion for each feed with gaps. The table `spells` must be there."""
    if gaps.empty:
        return []
    db.register("found_gaps", gaps.assign(unit=gaps.unit.astype("string[pyarrow]")))
    db.execute(STAYS_IN_GAPS)
    db.unregister("found_gaps")
    exclusions = []
    for feed in sorted(set(gaps.feed), key=lambda feed: (feed != OUTCOME_TESTING, feed)):
        if feed == OUTCOME_TESTING:  # the whole stay goes, case or not
            touched = "true"
        elif feed == "diagnoses":
            touched = "discharged_in_it" if _reads_own_codes(study) else "false"
        else:
            touched = "since IS NOT NULL" if study.retrospective else "since <= candidates.index_time"
        if touched != "false":
            condition = f"""
                EXISTS (SELECT 1 FROM stays_in_gaps g
                        WHERE g.admission_id = candidates.admission_id AND feed = {literal(feed)} AND {touched})
            """
            exclusions.append(Exclusion(f"{IN_A_GAP} {feed_in_words(feed, study)}", "", condition))
    return exclusions


def _reads_own_codes(study: Study) -> bool:
    """Whether a stay's discharge codes, where they are not its outcome, can exclude it or be its features."""
    outcome = outcome_of(study)
    return outcome.dated and (study.retrospective or CODED_ON_ARRIVAL in outcome.exclusions)


def report_gaps(gaps: pd.DataFrame, attrition: pd.DataFrame, study: Study) -> str | None:
    """Say what the gaps cost the study, or stop if that is most of its stays."""
    if gaps.empty:
        return None
    removed, left = attrition.removed[attrition.rule.str.startswith(IN_A_GAP)].sum(), attrition.left.iloc[-1]
    lines = gaps_in_words(gaps.nlargest(GAPS_TO_NAME, "expected", keep="first").sort_index(), study)
    lines += [f"and {len(gaps) - GAPS_TO_NAME} smaller gaps"] * (len(gaps) > GAPS_TO_NAME)
    listed = "".join(f"\n  {line}" for line in lines)
    if removed > left:
        raise InputError(
            f"Gaps in the records touch {removed / (removed + left):.0%} of the study's stays:{listed}\n"
            "Restore the records, set study.start to a date after the gaps, or remove the feature groups that need "
            f"them. If no record is missing, set study.ignore_gaps=[{','.join(gaps.feed.unique())}]."
        )
    return f"The records have gaps. Any rows that they touch leave the study, as the attrition shows:{listed}"
