"""Run a study's feature groups over the rows to predict. Training, validation and scoring all come through here."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

import numpy as np
import pandas as pd

from wardrisk.cohort.outcomes import outcome_of
from wardrisk.database import Connection, another_connection, literal
from wardrisk.features.group import LAST_VISIT_WITHIN, FeatureGroup, Query, earlier_stays
from wardrisk.features.matrix import FeatureMatrix
from wardrisk.features.overview import GroupSummary, UnusedMeasurement
from wardrisk.settings.study import Study
from wardrisk.sources.schema import Provenance

GROUPS_AT_ONCE = 3  # while Python arranges the values of one group, DuckDB runs the queries of the others
FIRST_BATCH_ROWS = 40_000
VALUES_A_BATCH = 25_000_000  # later batches take as many rows as give about this many values, which bounds memory

ALL_ROWS = f"""
    CREATE OR REPLACE TABLE all_rows AS
    WITH last_visits AS (
        SELECT row, arg_max(admission_id, (discharge_time, admission_id)) AS previous_id
        FROM ({earlier_stays(LAST_VISIT_WITHIN)}) GROUP BY row
    )
    SELECT index_rows.*, last_visits.previous_id, row IN (SELECT row FROM training_rows) AS training
    FROM index_rows LEFT JOIN last_visits USING (row)
"""
ONE_BATCH = """
    CREATE OR REPLACE TABLE index_rows AS
    SELECT * REPLACE ((row - $start)::INTEGER AS row) FROM all_rows WHERE row >= $start AND row < $stop
"""
EVERY_ROW_AGAIN = "CREATE OR REPLACE TABLE index_rows AS SELECT * EXCLUDE (previous_id, training) FROM all_rows"


class Extraction:
    """Computes the features of the table `index_rows`, a batch of rows at a time.

    A site may have thousands of measurements, so only some become features. For a stored model, those are the ones
    that its variables name, given as `wanted`. Otherwise they are the commonest in the rows that `training` marks.
    """

    def __init__(
        self,
        db: Connection,
        study: Study,
        groups: Sequence[FeatureGroup],
        provenance: Provenance,
        *,
        training: np.ndarray | None = None,
        wanted: Collection[str] | None = None,
    ) -> None:
        self.db, self.groups, self.provenance, self.wanted = db, groups, provenance, wanted
        self.own_events = outcome_of(study).own_events
        self.n_rows = len(db.table("index_rows"))
        self.training = np.ones(self.n_rows, dtype=bool) if training is None else training
        self.chosen_series: dict[str, pd.DataFrame] = {}
        self.unused_by_group: dict[str, list[UnusedMeasurement]] = {group.id: [] for group in groups}
        self._names: dict[str, set[str]] = {group.id: set() for group in groups}

    def batches(self) -> Iterator[FeatureMatrix]:
        """Yield the features of successive rows, of which there may be none."""
        self.db.register("training_rows", pd.DataFrame({"row": np.flatnonzero(self.training)}))
        self.db.execute(ALL_ROWS)
        start, size = 0, FIRST_BATCH_ROWS
        try:
            while True:
                features = self._batch(start, min(start + size, self.n_rows))
                yield features
                if (start := start + size) >= self.n_rows:
                    return
                size = max(VALUES_A_BATCH * size // max(features.values.nnz, size), 1)
        finally:
            self.db.execute(EVERY_ROW_AGAIN)

    def matrix(self) -> FeatureMatrix:
        """Return the features of all the rows at once."""
        return FeatureMatrix.stacked(list(self.batches()))

    @property
    def unused(self) -> list[UnusedMeasurement]:
        """The measurements that did not become features, once all the batches have been made."""
        return [unused for of_group in self.unused_by_group.values() for unused in of_group]

    def group_summaries(self) -> list[GroupSummary]:
        """Say what each group gave, once all the batches have been made."""
        summaries = []
        for group in self.groups:
            problems = [self._why_not(group, query) for query in group.queries]
            variables = len(self._names[group.id])
            left_out = next(filter(None, problems), None if variables else "no row has any")
            summaries.append(GroupSummary(group.id, group.version, group.checksum, variables, left_out))
        return summaries

    def _batch(self, start: int, stop: int) -> FeatureMatrix:
        self.db.execute(ONE_BATCH, {"start": start, "stop": stop})
        look_backs = {group.look_back for group in self.groups if _own_patient_tables(group)}
        features_of = partial(
            self._features_of, {look_back: _stays_needed(self.db, look_back) for look_back in look_backs}
        )
        with ThreadPoolExecutor(GROUPS_AT_ONCE) as pool:
            parts = [part for found in pool.map(features_of, self.groups) for part in found]
        return FeatureMatrix.side_by_side(parts, stop - start)

    def _features_of(self, stays_needed: dict[timedelta, tuple[str, str]], group: FeatureGroup) -> list[FeatureMatrix]:
        queries = [query for query in group.queries if not self._why_not(group, query)]
        if not queries:
            return []
        with another_connection(self.db) as cursor:
            if tables := _own_patient_tables(group):
                _narrow_tables(cursor, tables, *stays_needed[group.look_back])
            features = group.compute(cursor, self, queries)
        self._names[group.id].update(features.names)
        return features.by_prefix()

    def _why_not(self, group: FeatureGroup, query: Query) -> str | None:
        if missing := [table for table in query.tables if table not in self.provenance.tables]:
            return f"the source has no {missing[0]} table"
        if group.compares_patients and self.provenance.calendar != "true":
            return "the source's dates cannot be compared between patients"
        return None


def _stays_needed(db: Connection, look_back: timedelta) -> tuple[str, str]:
    """Return the lowest and highest admission numbers of the stays in `index_rows` and of those within `look_back`."""
    stays = "SELECT admission_id FROM index_rows"
    if look_back:
        stays += f" UNION ALL SELECT admission_id FROM ({earlier_stays(look_back)})"
    return db.sql(f"SELECT min(admission_id), max(admission_id) FROM ({stays})").fetchall()[0]


def _narrow_tables(db: Connection, tables: Iterable[str], first: str, last: str) -> None:
    """On this connection only, limit some tables to a range of admission numbers.

    For a join, DuckDB reads a whole file. Given a range, it skips the rest, so a batch reads little but its own rows.
    """
    for table in tables:
        db.execute(f"""
            CREATE TEMPORARY VIEW {table} AS
            FROM memory.main.{table} WHERE admission_id BETWEEN {literal(first)} AND {literal(last)}""")


def _own_patient_tables(group: FeatureGroup) -> set[str]:
    """Return the tables of which a group reads only each row's own stay, and the earlier ones within its look-back."""
    return set() if group.compares_patients else set(group.tables) - {"admissions", "microbiology"}
