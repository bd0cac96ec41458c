"""Choose which measurement series become features, and summarise them for each row."""

from itertools import compress

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, get_index_dtype

from wardrisk.database import Connection, another_connection
from wardrisk.evaluation.masking import FEW
from wardrisk.features.extract import Extraction
from wardrisk.features.group import Query
from wardrisk.features.groups.measurements import SUMMARIES, Measurements, series_label, split_name
from wardrisk.features.matrix import FeatureMatrix, matrix_of_queries
from wardrisk.features.overview import UnusedMeasurement
from wardrisk.features.series_summaries import summarise
from wardrisk.vocabulary.display_names import with_capitals

MOST_SERIES = 100  # of each group, however many names a site has
MOST_NAMED = 200  # of the unused series; the rest are only counted

# Only training patients decide which series are the commonest.
PATIENTS_BY_SERIES = """
    WITH measured AS (
        SELECT admission_id, name, units, min(known_at) AS known_at, min(known_at) FILTER (usable) AS usable_at
        FROM (SELECT *, {usable} AS usable FROM ({records})) GROUP BY admission_id, name, units
    ),
    stays AS (SELECT admission_id, patient_id, training, max(index_time) AS index_time FROM all_rows GROUP BY ALL)
    SELECT name, units,
           count(DISTINCT patient_id) FILTER (training) AS patients,
           count(DISTINCT patient_id) FILTER (training AND usable_at <= index_time) AS usable_patients,
           count(*) FILTER (usable_at <= index_time) > 0 AS usable
    FROM measured JOIN stays USING (admission_id) WHERE known_at <= index_time OR name IN (SELECT unnest($own_events))
    GROUP BY name, units ORDER BY usable_patients DESC, patients DESC, name, units
"""
# A stay is numbered by its first row. Sorting by value too makes the sums the same whatever the order of the input.
RECORDS_IN_ORDER = """
    WITH stays AS (SELECT admission_id, min(row) AS stay, max(index_time) AS index_time FROM index_rows GROUP BY ALL)
    SELECT stay, epoch(time) AS time, series, coalesce(value, 'NaN') AS value, epoch(known_at) AS known_at
    FROM ({records}) JOIN stays USING (admission_id) JOIN chosen_series USING (name, units)
    WHERE known_at <= index_time AND {usable}
    ORDER BY stay, time, series, value
"""
ROWS = """
    SELECT min(row) OVER (PARTITION BY admission_id) AS stay, epoch(index_time) AS index_time
    FROM index_rows ORDER BY row
"""


def summaries_of(db: Connection, extraction: Extraction, group: Measurements, query: Query) -> FeatureMatrix:
    """Return the summaries of a group's series, for the rows that `index_rows` now holds."""
    parts = {"records": query.sql, "usable": "value IS NOT NULL" if group.needs_value else "true"}
    if group.id not in extraction.chosen_series:
        with another_connection(db) as whole:  # `db` sees the records of this batch only
            chosen = _choose_series(whole, extraction, group, parts)
        extraction.chosen_series[group.id] = chosen.sort_values("label", key=lambda label: label + ":")
    chosen = extraction.chosen_series[group.id]
    if chosen.empty:
        return matrix_of_queries(db, [])
    db.register("chosen_series", chosen[["name", "units"]].assign(series=np.arange(len(chosen), dtype="int32")))
    records, rows = db.sql(RECORDS_IN_ORDER.format(**parts)).fetchnumpy(), db.sql(ROWS).fetchnumpy()
    values, columns, starts, is_used = summarise(
        records["stay"].searchsorted(rows["stay"], "left"),
        records["stay"].searchsorted(rows["stay"], "right"),
        rows["index_time"],
        records["series"],
        records["time"],
        records["known_at"],
        records["value"],
        len(chosen),
    )
    names = [f"{group.prefix}:{label}:{summary}" for label in chosen.label for summary in SUMMARIES]
    matrix = csr_array(
        (values, columns, starts.astype(get_index_dtype(maxval=len(values)))), (len(starts) - 1, is_used.sum())
    )
    return FeatureMatrix.in_order(matrix, list(compress(names, is_used)))


def _choose_series(db: Connection, extraction: Extraction, group: Measurements, parts: dict[str, str]) -> pd.DataFrame:
    """Return the series to use, and record why each of the others is not used."""
    own_events = sorted(extraction.own_events) if "events" in group.tables else []
    found = db.execute(PATIENTS_BY_SERIES.format(**parts), {"own_events": own_events}).df()
    found = found.astype({"name": "str", "units": "str"})
    found["label"] = pd.array(list(map(series_label, found.name, found.units)), dtype="str")
    unused_series = extraction.unused_by_group[group.id]
    is_outcome = found.name.isin(own_events)
    candidates = found.usable & ~is_outcome
    if extraction.wanted is not None:
        wanted = {name.rpartition(":")[0] for name in extraction.wanted}
        chosen = candidates & (f"{group.prefix}:" + found.label).isin(wanted)
        known_tests = {split_name(name)[0] for name in extraction.wanted if name.startswith(f"{group.prefix}:")}
        if tests := sorted(known_tests & set(found.name[candidates]) - set(found.name[chosen])):
            names = list(map(with_capitals, tests))
            unused_series.append(UnusedMeasurement(group.id, "the model learned it in another unit", names, 0))
        return found[chosen]

    chosen = candidates & (candidates.cumsum() <= MOST_SERIES)
    reasons = {
        "it records the outcome": is_outcome,
        "its results are not numbers": ~found.usable,
        f"{FEW} training patients or fewer have a value for it by their index time": found.usable_patients <= FEW,
        f"it is not among the {MOST_SERIES} commonest": ~chosen,
    }
    found["reason"] = np.select(list(reasons.values()), list(reasons), "")
    for reason, unused in found[found.reason != ""].groupby("reason"):
        named = unused[unused.patients > FEW].head(MOST_NAMED)
        labels = [with_capitals(s.name) + f" [{s.units}]" * bool(s.units) for s in named.itertuples()]
        unused_series.append(UnusedMeasurement(group.id, str(reason), labels, len(unused) - len(named)))
    return found[chosen]
