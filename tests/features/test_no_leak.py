"""Nothing that became known after a row's index time, about any patient, has a say in its features."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.hospital import opened, study_named
from wardrisk.cohort.eligibility import add_index_rows, add_stays
from wardrisk.database import literal
from wardrisk.features import extract
from wardrisk.features.extract import Extraction
from wardrisk.features.groups import all_groups, group_of
from wardrisk.settings.simulator import Simulator
from wardrisk.simulator.hospital import simulate

HOUR = pd.Timedelta(hours=1)
PROSPECTIVE = [group for group in all_groups().values() if not group.retrospective]
CHANGEABLE = ("name", "flag", "value", "code", "unit", "stage", "result", "mobility", "sensory", "service", "age")


def features_at(tables, at, folder):
    study = study_named("cdiff")
    with opened({name: pa.table(rows) for name, rows in tables.items()}, study, folder) as (db, provenance):
        add_stays(db, study)
        now = f"{literal(at)}::TIMESTAMP"
        in_bed = f"admit_time <= {now} AND coalesce(discharge_time > {now}, true)"
        add_index_rows(db, f"SELECT admission_id, {now} AS index_time FROM stays WHERE {in_bed}")
        matrix = Extraction(db, study, PROSPECTIVE, provenance).matrix()
    return [matrix.row(row) for row in range(matrix.shape[0])]


def known_at(name, rows, admissions):
    """The rule for time, written again from its statement."""
    if name in ("admissions", "locations"):
        return rows["admit_time" if name == "admissions" else "start_time"]
    coded = rows.admission_id.map(admissions.set_index("admission_id").discharge_time) + 7 * 24 * HOUR
    if name == "diagnoses":
        return coded
    delayed = rows.time + {"labs": 2, "microbiology": 24}.get(name, 0) * HOUR
    return rows.get("result_time", delayed).fillna(delayed).fillna(coded)


def with_another_future(tables, at, rng):
    admissions, changed = tables["admissions"], {}
    for name, rows in tables.items():
        later = ~(known_at(name, rows, admissions) <= at)
        future = rows[later].sample(frac=0.7, random_state=rng)
        if name not in ("admissions", "locations"):
            future = pd.concat([future, future.sample(frac=0.5, random_state=rng)])
        for column in future.columns.intersection(CHANGEABLE):
            future[column] = rng.permutation(future[column].to_numpy())
        if name == "microbiology":
            future = future.assign(test="C. difficile PCR", result="positive")
        changed[name] = pd.concat([rows[~later], future]).sample(frac=1, random_state=rng)
    for name, end in (("admissions", "discharge_time"), ("locations", "end_time")):
        begun = known_at(name, changed[name], admissions) <= at
        if name == "admissions":  # one stay in two now ends a minute from now
            begun &= rng.random(len(begun)) < 0.5
        changed[name].loc[begun & (changed[name][end] > at), end] = at + pd.Timedelta(minutes=1)
    kept = set(changed["admissions"].admission_id)
    return {
        name: rows[rows.admission_id.isin(kept) | rows.admission_id.isna()].reset_index(drop=True)
        for name, rows in changed.items()
    }


@pytest.mark.parametrize("seed", range(3))
def test_adding_changing_or_deleting_the_future_changes_no_feature(seed, tmp_path):
    rng = np.random.default_rng(seed)
    simulated = simulate(Simulator(admissions=4000, days=60, seed=seed, outbreak_from="2024-01-01")).tables
    tables = {name: rows.to_pandas() for name, rows in simulated.items()}
    tables = {name: rows.astype(dict.fromkeys(rows.select_dtypes("category"), "str")) for name, rows in tables.items()}
    tables["events"] = tables["labs"][["admission_id", "time", "value", "result_time"]][::9].assign(name="sofa")
    at = pd.Timestamp("2024-02-22") + int(rng.integers(24 * 60 * 6)) * pd.Timedelta(minutes=1)

    before = features_at(tables, at, tmp_path / "before")
    after = features_at(with_another_future(tables, at, rng), at, tmp_path / "after")

    assert before == after
    assert {group_of(name, PROSPECTIVE) for name in set().union(*before)} == set(PROSPECTIVE)
    assert any(row["colonization_pressure:hospital"] for row in before)


def test_a_batch_that_reads_a_range_of_stays_gets_the_features_that_the_whole_tables_give(tmp_path, monkeypatch):
    simulated = simulate(Simulator(admissions=1500, days=60, outbreak_from="2024-01-01")).tables
    tables, at = {name: rows.to_pandas() for name, rows in simulated.items()}, pd.Timestamp("2024-02-22")
    monkeypatch.setattr(extract, "FIRST_BATCH_ROWS", 3)
    monkeypatch.setattr(extract, "VALUES_A_BATCH", 15_000)

    in_batches = features_at(tables, at, tmp_path / "batches")
    monkeypatch.undo()
    monkeypatch.setattr(extract, "_narrow_tables", lambda *_: None)

    assert in_batches == features_at(tables, at, tmp_path / "whole")
    assert any(name.startswith("previous_medication:") for row in in_batches for name in row)
