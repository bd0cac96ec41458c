"""Check the records behind a ward list. A fault marks the patients whom it touches, and few faults stop the list."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

import pandas as pd

from wardrisk.cohort.census import NO_AGE, SCORED
from wardrisk.cohort.coverage.feeds import feed_in_words, table_feed
from wardrisk.cohort.outcomes import outcome_of
from wardrisk.database import Connection, another_connection
from wardrisk.features.table_profiles import OPTIONAL_COLUMNS, OUTCOME_TESTS, add_stay_hours, profile_table
from wardrisk.settings.duration import duration
from wardrisk.settings.study import Anchor
from wardrisk.sources.schema import Provenance
from wardrisk.sources.span import extract_span
from wardrisk.ward.checks.columns import empty_columns, wrong_icu_flags
from wardrisk.ward.checks.fault import LEAST_STAYS, Fault
from wardrisk.ward.checks.measurements import changed_measurements
from wardrisk.ward.checks.missing_rows import stays_gone_quiet, stays_without_rows
from wardrisk.ward.checks.outages import earlier_gaps, recent_gaps, thin_table, too_few_tests
from wardrisk.ward.checks.stays import one_patients_faults
from wardrisk.ward.stored import StoredModel

CHECKED = timedelta(days=28)  # the extract must hold all rows of the patients who were in hospital within this time
SHARED_FOR = timedelta(days=14)  # how long one patient's test bears on other patients' risks
TABLES_AT_ONCE = 3

# The stays whose rows were read: those of the recent patients, as far back as the model looks.
CHECKED_STAYS = """
    CREATE OR REPLACE TEMPORARY TABLE checked_stays AS
    SELECT admission_id, patient_id, admit_time, coalesce(discharge_time, $at) AS until FROM admissions
    WHERE until >= $oldest AND ($coded_by IS NULL OR discharge_time <= $coded_by)
      AND patient_id IN (SELECT patient_id FROM admissions WHERE coalesce(discharge_time, $at) >= $since)
"""
LAST_STAYS = """
    SELECT census.admission_id AS listed, earlier.admission_id
    FROM census JOIN admissions earlier USING (patient_id)
    WHERE earlier.discharge_time BETWEEN census.admit_time - $look_back AND census.admit_time
    QUALIFY row_number() OVER (PARTITION BY listed ORDER BY earlier.discharge_time DESC, earlier.admission_id DESC) = 1
"""


@dataclass(frozen=True)
class Findings:
    warnings: dict[str, list[str]]  # for each admission that has any
    refusals: list[str]  # why the list as a whole cannot be trusted


class Safeguards:
    """The checks for one model at one time. `db` holds what was known then, and `census` the patients in hospital."""

    def __init__(
        self, db: Connection, provenance: Provenance, stored: StoredModel, census: pd.DataFrame, at: datetime
    ) -> None:
        self.db, self.provenance, self.stored, self.census, self.at = db, provenance, stored, census, at
        self.study, self.since, self.extract_start = stored.facts.study, at - CHECKED, extract_span(db)[0]
        self.tables = [table for table in provenance.tables if table in {*stored.tables, "locations"}]
        self.look_back = max((group.look_back for group in stored.groups), default=timedelta(0))
        # These tables decide who is listed, where, and with what status, so they matter right up to `at`.
        self.for_status = {"admissions", "locations", *outcome_of(self.study).tables}
        history_groups = [group for group in stored.groups if group.look_back and not group.compares_patients]
        self.for_history = {table for group in history_groups for table in group.tables}
        self.for_history |= {"admissions"} if self.look_back else set()
        self.for_everyone = {table for group in stored.groups if group.compares_patients for table in group.tables}
        identifiers = census[["admission_id", "patient_id"]].astype("string[pyarrow]")
        db.from_df(identifiers.assign(admit_time=census.admit_time)).to_table("census")

    def check(self) -> Findings:
        gaps = self._gaps()
        faults = [*gaps, *self._whole_list_faults(), *one_patients_faults(self.db, self.tables, self.at)]
        with ThreadPoolExecutor(TABLES_AT_ONCE) as pool:
            for found in pool.map(partial(self._check_table, gaps=gaps), self.tables):
                faults += found
        if usual_tests := self.stored.facts.features.feeds.get(OUTCOME_TESTS):
            self._add_checked_stays(self.db, self.since)
            faults += too_few_tests(self.db, self.study, usual_tests, self.since)

        last_stays = self.db.execute(LAST_STAYS, {"look_back": self.look_back}).df()
        warnings: dict[str, dict[str, str]] = defaultdict(dict)
        for fault in faults:
            is_gap = any(fault is gap for gap in gaps)
            for admission, words in self._marks(fault, last_stays, shared=is_gap and fault.table in self.for_everyone):
                warnings[admission].setdefault(fault.table, words)  # later faults often echo the first
        refusals = list(dict.fromkeys(fault.words for fault in faults if fault.refuses))
        return Findings({admission: list(own.values()) for admission, own in warnings.items()}, refusals)

    def _marks(self, fault: Fault, last_stays: pd.DataFrame, shared: bool) -> Iterator[tuple[str, str]]:
        """Yield each listed admission that a fault touches, with the words for its row."""
        census = self.census
        if fault.stays is not None and fault.stays.empty:
            return
        read_until = pd.Series(self.at, census.index) if fault.table in self.for_status else census.index_time
        if fault.stays is None:
            yield from ((admission, fault.words) for admission in census.admission_id[read_until.notna()])
            return
        stays = census[["admission_id"]].merge(fault.stays.groupby("admission_id").time.min().reset_index(), how="left")
        touched = (stays.time <= read_until) & (fault.table != "diagnoses")  # a stay's codes come after it has ended
        if shared:
            touched |= census.index_time.between(fault.stays.time.min(), fault.stays.time.max() + SHARED_FOR)
        yield from ((admission, fault.words) for admission in census.admission_id[touched])
        if fault.table in self.for_history:
            listed = last_stays.listed[last_stays.admission_id.isin(fault.stays.admission_id)]
            earlier = census.admission_id.isin(listed)
            for admission in census.admission_id[earlier & ~touched & (census.status == SCORED)]:
                yield admission, f"In the last stay: {fault.words[:1].lower()}{fault.words[1:]}"

    def _gaps(self) -> list[Fault]:
        if self.provenance.calendar != "true":
            return []
        faults = recent_gaps(self.db, self.study, self.tables, self.since, self.at)
        # Long stays and earlier stays reach back before the period in which every patient's rows were read.
        oldest = min(self.census.admit_time.min(), self.at - self.look_back) if len(self.census) else self.since
        oldest = max(oldest, self.extract_start, self.at - timedelta(days=730))
        if oldest < self.since:
            self._add_checked_stays(self.db, oldest)
            tables = [table for table in self.tables if table_feed(table).by_unit or table == "diagnoses"]
            faults += earlier_gaps(self.db, self.study, tables, oldest, self.since + timedelta(days=2))
        return faults

    def _whole_list_faults(self) -> Iterator[Fault]:
        census, facts = self.census, self.stored.facts
        if (ageless := (census.status == NO_AGE).sum()) > max(len(census) / 2, LEAST_STAYS):
            yield Fault("admissions", f"{ageless / len(census):.0%} of the patients have no age", refuses=True)
        if self.study.anchor == Anchor.icu and not self.db.sql("SELECT 1 FROM locations WHERE icu LIMIT 1").fetchall():
            yield Fault("locations", "No bed record says that its unit is an ICU", refuses=True)

        trained_on = datetime.fromisoformat(facts.training.ended) - datetime.fromisoformat(facts.features.extract_start)
        needed, held = min(trained_on, self.look_back), self.at - (self.extract_start or self.at)
        if held < needed / 2 and len(census) >= 2 * LEAST_STAYS:
            words = f"The extract reaches back {held.days} days, and the model reads {needed.days} days of history"
            yield Fault("admissions", words, refuses=True)

    def _check_table(self, table: str, gaps: list[Fault]) -> list[Fault]:
        """Each table is checked on a connection of its own, which has its own temporary tables."""
        with another_connection(self.db) as db:
            return self._table_faults(db, table, has_gaps=any(gap.table == table for gap in gaps))

    def _table_faults(self, db: Connection, table: str, has_gaps: bool) -> list[Fault]:
        records = feed_in_words(table, self.study)
        oldest = self.at - self.look_back if table in self.for_history - {"admissions"} else self.since
        self._add_checked_stays(db, min(oldest, self.since), coded=table == "diagnoses")
        add_stay_hours(db, table, "checked_stays", "checked_hours")
        usual = self.stored.facts.features.feeds.get(table)
        # Version 0.1 stored only each table's rate, so for its models the extract is compared with itself.
        profile = usual if usual and usual.silent else profile_table(db, table, "checked_stays", "checked_hours")

        faults = empty_columns(db, table, records, profile, self._columns_read(table))
        if table == "locations" and self._reads_icu_flags():
            faults += wrong_icu_flags(db, profile, self.census, decide_the_list=self.study.anchor == Anchor.icu)
        if table != "admissions":
            faults += stays_without_rows(db, table, records, profile)
        if table_feed(table).by_unit:
            faults += stays_gone_quiet(db, table, records, profile, self.at)
        if table_feed(table).by_unit and usual and table not in self.study.ignore_gaps:
            # A thin table marks everyone, so it is reported only if no other fault says whose rows are missing.
            stays_marked = sum(len(fault.stays) for fault in faults if fault.stays is not None)
            explained = has_gaps or stays_marked > len(self.census) / 4
            thin = thin_table(db, table, records, usual, self.at)
            faults += [fault for fault in thin if fault.refuses or not explained]
        if table in ("labs", "vitals"):
            faults += changed_measurements(db, table, self.stored, self.since, self.at)
        return faults

    def _add_checked_stays(self, db: Connection, oldest: datetime, coded: bool = False) -> None:
        coded_by = self.at - duration(self.stored.facts.delays.coding) if coded else None
        db.execute(CHECKED_STAYS, {"at": self.at, "since": self.since, "oldest": oldest, "coded_by": coded_by})

    def _columns_read(self, table: str) -> list[str]:
        prefixes = {"age", *(variable.name.partition(":")[0] for variable in self.stored.model.variables)}
        return [column for column in OPTIONAL_COLUMNS.get(table, ()) if table != "admissions" or column in prefixes]

    def _reads_icu_flags(self) -> bool:
        names = (variable.name for variable in self.stored.model.variables)
        return self.study.anchor == Anchor.icu or any("icu" in name and not name.startswith("unit:") for name in names)
