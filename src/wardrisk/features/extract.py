"""Run a study's feature groups over the rows to predict. Training, validation and scoring all come through here."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from wardrisk.cohort.outcomes import outcome_of
from wardrisk.database import Connection, another_connection, literal
from wardrisk.features.group import LAST_VISIT_WITHIN, FeatureGroup, Query, earlier_stays
from wardrisk.features.matrix import FeatureMatrix
from wardrisk.features.overview import GroupSummary, UnusedMeasurement
from wardrisk.settings.study import Study
from wardrisk.sources.schema import COLUMNS, Provenance

GROUPS_AT_ONCE = 3  # while Python arranges the values of one group, DuckDB runs the queries of the others
FIRST_BATCH_ROWS = 40_000
VALUES_A_BATCH = 25_000_000  # later batches take as many rows as give about this many values, which bounds memory
OF_ONE_STAY = COLUMNS.keys() - {"admissions", "microbiology"}  # the tables that hold nothing but a stay's own records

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
STAYS_READ = """
    SELECT min(admission_id), max(admission_id)
    FROM (SELECT admission_id FROM index_rows {earlier_stays})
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
        with ThreadPoolExecutor(GROUPS_AT_ONCE) as pool:
            parts = [part for found in pool.map(self._features_of, self.groups) for part in found]
        return FeatureMatrix.side_by_side(parts, stop - start)

    def _features_of(self, group: FeatureGroup) -> list[FeatureMatrix]:
        queries = [query for query in group.queries if not self._why_not(group, query)]
        if not queries:
            return []
        with another_connection(self.db) as cursor:
            if not group.compares_patients:
                _narrow_tables_to_batch(cursor, group)
            features = group.compute(cursor, self, queries)
        self._names[group.id].update(features.names)
        return features.by_prefix()

    def _why_not(self, group: FeatureGroup, query: Query) -> str | None:
        if missing := [table for table in query.tables if table not in self.provenance.tables]:
            return f"the source has no {missing[0]} table"
        if group.compares_patients and self.provenance.calendar != "true":
            return "the source's dates cannot be compared between patients"
        return None


def _narrow_tables_to_batch(db: Connection, group: FeatureGroup) -> None:
    """On this connection only, limit a group's tables to the range of admission numbers that the batch can need.

    For a join, DuckDB reads a whole file. Given a range, it skips the rest, so a batch reads little but its own rows.
    """
    earlier = f"UNION ALL SELECT admission_id FROM ({earlier_stays(group.look_back)})" if group.look_back else ""
    first, last = db.sql(STAYS_READ.format(earlier_stays=earlier)).fetchall()[0]
    for table in OF_ONE_STAY.intersection(group.tables):
        db.execute(f"""
            CREATE TEMPORARY VIEW {table} AS
            FROM memory.main.{table} WHERE admission_id BETWEEN {literal(first)} AND {literal(last)}""")
