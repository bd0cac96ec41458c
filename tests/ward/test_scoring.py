import csv
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from tests.faults import simulated_extract
from tests.ward.conftest import AT, DAILY
from wardrisk.errors import Refused
from wardrisk.features.matrix import KEY
from wardrisk.ward.history import Checkup, History
from wardrisk.ward.list_files import write_list
from wardrisk.ward.ward_list import COLUMNS

DAY = timedelta(days=1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "model"),
    [
        ("cdiff", "emr_all"),
        ("pressure_ulcer", "network"),
        *(("cdiff_daily", model) for model in ("emr", "gradient_boosting")),
        *(("pressure_ulcer_daily", model) for model in ("braden", "logistic", "network", "gradient_boosting")),
    ],
)
def test_an_extract_cut_off_at_a_round_scores_as_validation_did(study, model, stored, trained, score, clean):
    validated = pd.read_parquet(trained(study)[0].predictions).query("model == @model")

    patients = score(stored(study, model), clean).table()

    both = patients.merge(validated, on=KEY)
    assert sorted(patients.admission_id) == sorted(clean.in_hospital.admission_id)
    assert not study.endswith("daily") or set(patients.index_time.dropna()) == {AT}
    assert len(both) >= 4
    np.testing.assert_allclose(both.risk_x, both.risk_y, rtol=0, atol=1e-9)


def test_every_patient_in_hospital_is_listed_in_their_bed_with_the_rounds_risk_or_a_reason(
    morning_list, daily, clean, trained
):
    patients = morning_list.table()
    validated = pd.read_parquet(trained(DAILY[0], DAILY[2])[0].predictions)
    place = ["admission_id", "patient_id", "unit", "bed"]
    scored, others = (patients[(patients.status == "scored") == wanted] for wanted in (True, False))

    assert sorted(patients[place].to_numpy().tolist()) == sorted(clean.in_hospital[place].to_numpy().tolist())
    assert set(scored.index_time) == {AT}
    assert (scored.high_risk == (scored.risk >= daily.model.threshold)).all()
    assert all(unit.risk.is_monotonic_decreasing for _, unit in scored.groupby("unit"))
    assert len(others)
    assert others[["risk", "high_risk", "index_time"]].isna().all(axis=None)
    both = scored.merge(validated, on=KEY)
    assert len(both) > 0.8 * len(scored)
    np.testing.assert_allclose(both.risk_x, both.risk_y, rtol=0, atol=1e-9)


@pytest.mark.slow
def test_a_later_extract_gives_the_same_list(morning_list, daily, score):
    later = score(daily, simulated_extract(AT + 40 * DAY, admissions=12000), at=AT)

    pd.testing.assert_frame_equal(morning_list.table(), later.table())


@pytest.mark.slow
def test_a_patient_is_scored_while_the_test_is_pending_and_is_a_known_case_once_it_is_reported(daily, score, clean):
    stay = clean.in_hospital.query(f"age > 18 and start_time < '{AT - 3 * DAY}'").iloc[0]
    test = stay[["admission_id", "patient_id"]].to_dict() | {"test": "C. difficile toxin PCR", "result": "Positive"}
    times = {"time": AT - timedelta(hours=30), "result_time": AT - timedelta(hours=3)}
    tested = clean.with_fault(lambda extract, _: extract.add("microbiology", test | times))

    waiting, known = (
        score(daily, tested, at).patients.set_index("admission_id").loc[stay.admission_id] for at in (AT - DAY, AT)
    )

    assert (waiting.status, waiting.test_pending, waiting.has_outcome) == ("scored", True, False)
    assert (known.status, known.test_pending, known.has_outcome) == ("Already known: positive test", False, True)


def test_new_means_high_risk_now_and_not_on_the_last_rounds_list(morning_list, daily, score, clean, tmp_path):
    lenient = replace(daily, model=replace(daily.model, threshold=morning_list.patients.risk.median()))
    history = History(tmp_path, lenient, 1)
    yesterday = score(lenient, clean, AT - DAY, history).table()
    history.add_list(AT - DAY, yesterday)
    history.add_list(AT, score(lenient, clean, AT, history).table())
    history.add_checkup(Checkup(AT - DAY, ["far more cases than usual"]))

    again = score(lenient, clean, AT + timedelta(minutes=5), history).table()

    was_high, is_high = (set(rows.admission_id[rows.high_risk.fillna(False)]) for rows in (yesterday, again))
    assert yesterday.new.sum() == len(was_high)
    assert set(again.admission_id[again.new]) == is_high - was_high
    assert is_high - was_high
    assert is_high & was_high
    assert again.warning[again.status == "scored"].str.contains("breach on 09 Sep 2025: far more cases").all()


@pytest.mark.slow
def test_charted_wounds_exclude_patients_even_where_the_outcome_is_by_codes(stored):
    assert "wounds" in stored("pressure_ulcer", "braden", "study.outcome.by=codes", "study.models=[braden]").tables


@pytest.mark.slow
def test_synthetic_and_real_never_meet(daily, score, clean):
    def renumbered(extract, _):
        for name, rows in extract.tables.items():
            identifiers = [column for column in ("admission_id", "patient_id") if column in rows]
            extract.tables[name] = rows.assign(**{c: rows[c].str.replace("SIM-", "") for c in identifiers})

    with pytest.raises(Refused, match="not synthetic"):
        score(daily, clean.with_fault(renumbered))
    with pytest.raises(Refused, match="learned from real records"):
        score(replace(daily, facts=replace(daily.facts, synthetic=False)), clean)


@pytest.mark.slow
def test_a_common_new_drug_is_counted_and_rare_old_ones_are_not(morning_list, daily, score, clean):
    def new_drug(extract, _):
        extract.change("medications", extract.tables["medications"].index % 20 == 0, name="novomycin")

    assert morning_list.notices == []
    assert score(daily, clean.with_fault(new_drug)).notices[0].endswith("drug names (1).")


def test_a_units_name_stays_text_in_every_form_of_the_list(morning_list, daily, tmp_path):
    names = ["=HYPERLINK(1)", "<img src=x onerror=alert(1)>", "x'); DROP TABLE stays; --"]
    patients = morning_list.patients.assign(unit=np.array(names)[morning_list.patients.index % 3])

    for suffix in ("csv", "parquet", "html"):
        write_list(replace(morning_list, patients=patients), daily, tmp_path / f"list.{suffix}")

    written = list(csv.DictReader((tmp_path / "list.csv").read_text().splitlines()))
    assert list(written[0]) == COLUMNS
    assert {row["unit"] for row in written} == {"'=HYPERLINK(1)", *names[1:]}
    assert {row["high_risk"] for row in written if row["status"] != "scored"} == {""}
    assert set(pd.read_parquet(tmp_path / "list.parquet").unit) == set(names)
    assert "<img" not in (tmp_path / "list.html").read_text()
    assert "&lt;img" in (tmp_path / "list.html").read_text()


def test_with_nobody_eligible_everyone_is_still_listed(daily, score, clean, tmp_path):
    model = replace(daily, facts=replace(daily.facts, study=replace(daily.facts.study, min_age=119)))

    found = score(model, clean)
    write_list(found, model, tmp_path / "list.html")

    assert len(found.patients) == len(clean.in_hospital)
    assert found.patients.risk.isna().all()
    assert "Under 119 years old" in (tmp_path / "list.html").read_text()
