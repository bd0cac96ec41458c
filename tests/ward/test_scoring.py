import csv
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from wardrisk.errors import Refused
from wardrisk.features.matrix import KEY, FeatureMatrix
from wardrisk.features.variables import Variable
from wardrisk.training.risk_model import UNCHANGED, RiskModel, Weights
from wardrisk.ward.lists import write_scores
from wardrisk.ward.reasons import reasons
from wardrisk.ward.safeguards import SPARSE_WINDOW, latest_time_to_score
from wardrisk.ward.scoring import COLUMNS, score_patients

AT = datetime(2025, 9, 10, 7, 30)


@pytest.fixture
def score(extract):
    def run(model, at=AT, edits=None, **simulator):
        with extract(model, at - SPARSE_WINDOW, edits, **{"until": str(at)} | simulator) as (db, provenance):
            return score_patients(db, provenance, model, 1, at)

    return run


@pytest.mark.parametrize(
    ("study", "model", "admissions"),
    [
        ("cdiff", "emr_all", 12000),
        ("cdiff_daily", "emr", 8000),
        ("pressure_ulcer", "network", 12000),
        ("pressure_ulcer", "logistic", 12000),
    ],
)
def test_an_extract_cut_off_at_a_time_scores_as_validation_did(study, model, admissions, stored, trained, score):
    size = [] if admissions == 12000 else [f"source.admissions={admissions}"]
    validated = pd.read_parquet(trained(study, *size)[0].predictions).query("model == @model")

    both = score(stored(study, model, *size), admissions=admissions).patients.merge(validated, on=KEY)

    assert len(both) >= 4
    np.testing.assert_allclose(both.risk_x, both.risk_y, rtol=0, atol=1e-9)


def test_a_later_extract_gives_the_same_list_and_everyone_in_hospital_is_accounted_for(stored, trained, score):
    model = stored("cdiff", "emr")
    admissions = pd.read_parquet(trained("cdiff")[0].tables / "admissions.parquet")

    then, later = score(model), score(model, until=None)

    pd.testing.assert_frame_equal(then.patients, later.patients)
    assert (
        len(then.patients) + sum(then.not_scored.values())
        == ((admissions.admit_time <= AT) & (admissions.discharge_time > AT)).sum()
    )
    assert all(unit.risk.is_monotonic_decreasing for _, unit in then.patients.groupby("unit"))
    assert (then.patients.high_risk == (then.patients.risk >= model.model.threshold)).all()


def test_a_patient_stays_listed_with_the_test_pending_and_leaves_once_it_is_reported(stored, trained, score):
    outputs, _ = trained("cdiff")
    cases = pd.read_parquet(outputs.cohort).query("outcome == 1 and outcome_time > '2025-06-01'")
    case = cases[cases.discharge_time > cases.outcome_time + timedelta(days=4)].iloc[0]
    collected, model = case.outcome_time.to_pydatetime(), stored("cdiff", "emr")

    waiting, known = score(model, collected + timedelta(minutes=5)), score(model, collected + timedelta(days=4))

    assert waiting.patients.set_index("admission_id").test_pending[case.admission_id]
    assert waiting.patients.test_pending.mean() < 0.2
    assert case.admission_id not in set(known.patients.admission_id)
    assert known.not_scored["Already known: positive test"]


@pytest.mark.parametrize(
    ("table", "edit", "message"),
    [
        ("labs", lambda rows: rows[rows.time < AT - timedelta(hours=28)], "labs: nothing since"),
        (
            "medications",
            lambda rows: rows[(rows.time < AT - timedelta(days=2)) | (rows.index % 10 == 0)],
            "medications: ",
        ),
        ("microbiology", lambda rows: rows[rows.time < AT - timedelta(days=12)], "microbiology: "),
        ("diagnoses", lambda rows: rows[rows.index < len(rows) * 0.9], "diagnoses: "),
        ("labs", lambda rows: rows.drop(columns=["flag", "ref_low", "ref_high"]), "any `lab` variable"),
        (
            "labs",
            lambda rows: rows.assign(name=rows.name.where(rows.time < AT - timedelta(days=3), "#" + rows.name)),
            "any `lab` variable",
        ),
        (
            "microbiology",
            lambda rows: rows.assign(test=rows.test.where(rows.time < AT - timedelta(days=15), "PCR 7731")),
            "tests for the outcome",
        ),
        ("vitals", lambda rows: None, "needs the table vitals"),
    ],
)
def test_a_stopped_feed_stops_scoring(table, edit, message, stored, score):
    with pytest.raises(Refused, match=message):
        score(stored("cdiff", "emr"), edits={table: edit})


def test_a_stale_extract_stops_scoring(stored, score):
    with pytest.raises(Refused, match="The extract ends at 2025-09-10"):
        score(stored("cdiff", "emr"), AT + timedelta(days=2), until=str(AT))


def test_an_extract_without_history_stops_scoring(stored, score):
    with pytest.raises(Refused, match="reaches back"):
        score(stored("cdiff", "emr"), start="2025-08-15", days=60, admissions=1000)


def test_a_nightly_extract_is_scored_as_of_its_end_and_an_older_one_is_not(stored, extract):
    model = stored("cdiff", "emr")

    with extract(model, AT - SPARSE_WINDOW, until=str(AT)) as (db, _):
        assert AT - timedelta(hours=1) < latest_time_to_score(db, model, AT + timedelta(hours=7)) <= AT
        assert latest_time_to_score(db, model, AT + timedelta(hours=30)) == AT + timedelta(hours=30)


def test_charted_wounds_exclude_patients_even_where_the_outcome_is_by_codes(stored):
    assert "wounds" in stored("pressure_ulcer", "braden", "study.outcome.by=codes", "study.models=[braden]").tables


def test_a_model_of_the_simulator_refuses_other_records(stored, score):
    def renumbered(rows):
        return rows.assign(**{c: rows[c].str.replace("SIM-", "") for c in rows if c.endswith("_id")})

    model = stored("cdiff", "emr")
    with pytest.raises(Refused, match="not synthetic"):
        score(model, edits=dict.fromkeys(model.facts.tables, renumbered))


def test_new_drug_names_are_tolerated_and_counted(stored, score):
    model = stored("cdiff", "emr")

    scores = score(
        model, edits={"medications": lambda rows: rows.assign(name=rows.name.where(rows.index % 50 > 0, "novomycin"))}
    )

    assert scores.new_names["drug names"] >= 1
    assert len(scores.patients) > 20


def test_reasons_are_the_strongest_in_words_with_none_said_twice():
    names = ["lab:wbc:high", "medication:cefepime", "medication:cefepime 2 g", "sex:male", "vital:heart rate:high"]
    variables = [Variable("age:years", (70,)), *map(Variable, names)]
    model = RiskModel(variables, Weights(np.array([-0.2, 0.3, 0.1, 0.5, 0.4, -1, 0.05]), -4), UNCHANGED, 0.05)
    rows = FeatureMatrix.from_rows([dict.fromkeys(names, 1) | {"age:years": 81}, {"age:years": 30, "sex:male": 1}])

    assert reasons(model, rows) == [["On cefepime", "Age: 81", "High WBC"], []]


def test_a_units_name_stays_text_in_every_form_of_the_list(stored, score, tmp_path):
    names = ["=HYPERLINK(1)", "<script>alert(1)</script>", "x'); DROP TABLE stays; --"]
    model = stored("cdiff", "emr")
    scores = score(model, edits={"locations": lambda rows: rows.assign(unit=np.array(names)[rows.index % 3])})

    for suffix in ("csv", "parquet", "html"):
        write_scores(scores, model.facts, tmp_path / f"list.{suffix}")

    written = list(csv.DictReader((tmp_path / "list.csv").read_text().splitlines()))
    assert list(written[0]) == COLUMNS
    assert {row["unit"] for row in written} == {"'=HYPERLINK(1)", *names[1:]}
    assert set(pd.read_parquet(tmp_path / "list.parquet").unit) == set(names)
    assert "<script>" not in (tmp_path / "list.html").read_text()
    assert "&lt;script&gt;" in (tmp_path / "list.html").read_text()


def test_a_ward_with_nobody_eligible_gives_an_empty_list(stored, score, tmp_path):
    model = stored("cdiff", "emr")
    model = replace(model, facts=replace(model.facts, study=replace(model.facts.study, min_age=119)))

    scores = score(model)
    write_scores(scores, model.facts, tmp_path / "list.csv")
    write_scores(scores, model.facts, tmp_path / "list.html")

    assert (tmp_path / "list.csv").read_text().strip() == ",".join(COLUMNS)
    assert "No patient in hospital was eligible" in (tmp_path / "list.html").read_text()
