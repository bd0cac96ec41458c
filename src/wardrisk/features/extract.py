"""Run a study's feature groups over the rows to predict. Training, validation and scoring all come through here."""

from collections.abc import Iterable

import numpy as np

from wardrisk.database import Connection
from wardrisk.features.groups import Query
from wardrisk.features.matrix import FeatureMatrix, Gathering
from wardrisk.features.sql import ROWS_WITH_HISTORY
from wardrisk.features.summary import Yield
from wardrisk.sources.schema import Provenance


def extract_features(
    db: Connection, queries: Iterable[Query], provenance: Provenance
) -> tuple[FeatureMatrix, list[Yield]]:
    """Return the features of the table `index_rows`, and what each query gave."""
    db.execute(ROWS_WITH_HISTORY)
    gathering, yields = Gathering(len(db.table("index_rows"))), []
    for query in queries:
        found = Yield(query.group, query.about, query.known, left_out=_unsupported(query, provenance))
        if not found.left_out:
            known = len(gathering.columns)
            found.rows = _gather(db, query, gathering)
            names = list(gathering.columns)[known:]
            found.variables, found.prefixes = len(names), tuple(sorted({name.split(":")[0] for name in names}))
            found.left_out = None if names else "no row has any"
        yields.append(found)
    return gathering.matrix(), yields


def _unsupported(query: Query, provenance: Provenance) -> str | None:
    if missing := [table for table in query.tables if table not in provenance.tables]:
        return f"the source has no {missing[0]} table"
    if query.compares_patients and provenance.calendar != "true":
        return "the source's dates cannot be compared between patients"
    return None


def _gather(db: Connection, query: Query, gathering: Gathering) -> int:
    """Add a query's features, and count the rows that got any."""
    value = ", value::DOUBLE" if query.measured else ""
    reached = np.zeros(gathering.n_rows, dtype=bool)
    for batch in db.sql(f"SELECT row, feature{value} FROM ({query.sql})").to_arrow_reader(1 << 20):
        rows = batch.column(0).to_numpy()
        gathering.add(rows, batch.column(1), batch.column(2).to_numpy() if query.measured else None)
        reached[rows] = True
    return int(reached.sum())
