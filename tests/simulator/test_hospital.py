import os
import subprocess
import sys
from datetime import datetime, timedelta

import pandas as pd
import pyarrow as pa
import pytest
from omegaconf import OmegaConf
from pyarrow import csv

from wardrisk.errors import InputError
from wardrisk.settings.simulator import Simulator
from wardrisk.settings.source import Delays
from wardrisk.simulator.hospital import simulate
from wardrisk.sources.schema import COLUMNS, SYNTHETIC_PREFIX

SMALL = {"admissions": 3000, "days": 120}


def plain(table):
    return table.cast(pa.schema((f.name, getattr(f.type, "value_type", f.type)) for f in table.schema))


def frames(**settings):
    return {name: plain(table).to_pandas() for name, table in simulate(Simulator(**SMALL | settings)).tables.items()}


def test_every_table_is_filled_and_every_identifier_is_marked():
    tables = frames()

    assert set(tables) == set(COLUMNS)
    assert len(tables["admissions"]) == tables["admissions"].admission_id.nunique() == 3000
    for table in tables.values():
        assert len(table)
        assert table.admission_id.isin(tables["admissions"].admission_id).all()
        for name in {"admission_id", "patient_id"} & set(table):
            assert table[name].str.startswith(SYNTHETIC_PREFIX).all()


def test_written_files_hold_the_tables_and_keep_the_truth_apart(tmp_path):
    hospital = simulate(Simulator(admissions=500))
    hospital.write(tmp_path)

    assert {path.name for path in tmp_path.iterdir()} == {"truth", *(f"{name}.csv" for name in COLUMNS)}
    for name, table in {**hospital.tables, "truth/true_risks": hospital.true_risks}.items():
        types = csv.ConvertOptions(column_types=plain(table).schema, strings_can_be_null=True)
        assert csv.read_csv(tmp_path / f"{name}.csv", convert_options=types).equals(plain(table))


def test_the_seed_alone_decides_the_bytes(tmp_path):
    def contents(folder):
        return {path.name: path.read_bytes() for path in (tmp_path / folder).rglob("*.csv")}

    script = (
        "import sys; from wardrisk.simulator.hospital import Simulator, simulate;"
        "simulate(Simulator(admissions=500)).write(sys.argv[1])"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "a"], env=os.environ | {"PYTHONHASHSEED": "7"}, check=True)
    simulate(Simulator(admissions=500)).write(tmp_path / "b")
    simulate(Simulator(admissions=500, seed=1)).write(tmp_path / "c")

    assert contents("a") == contents("b") != contents("c")


def test_writing_replaces_a_simulated_hospital_but_never_real_records(tmp_path):
    simulate(Simulator(admissions=1)).write(tmp_path)
    simulate(Simulator(admissions=50)).write(tmp_path)
    admissions = (tmp_path / "admissions.csv").read_text()
    (tmp_path / "wounds.csv").write_text("admission_id,time,stage\n4711,2024-01-01,2\n")

    with pytest.raises(InputError, match=r"wounds\.csv exists and is not simulated"):
        simulate(Simulator(admissions=60)).write(tmp_path)

    assert admissions.count("\n") == 51
    assert (tmp_path / "admissions.csv").read_text() == admissions
    assert "4711" in (tmp_path / "wounds.csv").read_text()


def test_a_file_in_place_of_the_folder_is_named(tmp_path):
    (tmp_path / "out").write_text("notes")

    with pytest.raises(InputError, match="Cannot write the hospital to"):
        simulate(Simulator(admissions=5)).write(tmp_path / "out")


@pytest.mark.parametrize("coding_days", [7, 2])
def test_an_earlier_extract_is_the_later_one_as_it_stood_then(coding_days):
    at = datetime(2024, 3, 10, 14, 30)
    delays = Delays(coding=f"{coding_days}d")
    later, earlier = frames(delays=delays), frames(delays=delays, until=str(at))
    stays = later["admissions"]
    coded = stays.admission_id[stays.discharge_time + timedelta(coding_days) <= at]
    known_from = {"admissions": "admit_time", "locations": "start_time", "labs": "result_time"}

    for name, table in later.items():
        time = table.get(known_from.get(name, "time"), pd.Series(pd.NaT, table.index))
        expected = table[(time <= at) | (time.isna() & table.admission_id.isin(coded))].reset_index(drop=True)
        for end in {"discharge_time", "end_time", "result_time"} & set(table):
            expected[end] = expected[end].where(expected[end] <= at)
        if name == "microbiology":
            expected["result"] = expected.result.where(expected.result_time.notna())
        pd.testing.assert_frame_equal(earlier[name], expected)
    assert earlier["microbiology"].result.isna().any()
    assert earlier["admissions"].discharge_time.isna().sum() == earlier["locations"].end_time.isna().sum() > 50


def test_an_outbreak_changes_nothing_before_it_begins():
    outbreak = {"outbreak_from": "2024-03-10 14:30", "outbreak_factor": 10}
    usual, stricken = frames(until="2024-03-10 14:29"), frames(until="2024-03-10 14:29", **outbreak)

    for name in usual:
        pd.testing.assert_frame_equal(usual[name], stricken[name])
    assert len(frames(**outbreak)["microbiology"]) > len(frames()["microbiology"])


@pytest.mark.parametrize(
    "settings",
    [
        {"admissions": 1},
        {"admissions": 2, "days": 7, "seed": 3},
        {"admissions": 30, "days": 7305, "outbreak_from": "2024-01-01", "outbreak_factor": 10},
        {"admissions": 2000, "days": 7, "outbreak_from": "2024-01-08"},
    ],
)
def test_the_extremes_of_the_settings_give_a_hospital(settings):
    assert len(simulate(Simulator(**settings)).tables["admissions"]) == settings["admissions"]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("admissions", 0),
        ("admissions", 1_000_001),
        ("days", 6),
        ("days", 20),
        ("seed", -1),
        ("start", "01/02/2024"),
        ("start", "9999-01-01"),
        ("until", "2023-12-31"),
        ("until", "2026-01-01 00:01"),
        ("until", "2025-01-01T00:00+01:00"),
        ("outbreak_from", "spring"),
        ("outbreak_factor", 0.5),
        ("outbreak_factor", float("nan")),
    ],
)
def test_a_bad_setting_is_refused_by_name(key, value):
    with pytest.raises(InputError, match=f"source.{key}"):
        Simulator(**{key: value})


def test_settings_come_from_overrides():
    overrides = OmegaConf.from_dotlist(["until=2024-01-02T08:00", "start=2024-01-01"])

    assert OmegaConf.to_object(OmegaConf.merge(Simulator, overrides)).minutes_to("until") == 32 * 60
