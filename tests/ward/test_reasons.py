from dataclasses import replace

import pandas as pd
import pytest

from tests.hospital import EVERY_KIND, opened, study_named
from wardrisk.cohort.eligibility import add_stays
from wardrisk.features.groups import all_groups, is_number
from wardrisk.features.overview import GroupSummary
from wardrisk.features.variables import Variable
from wardrisk.training.kinds.logistic import Logistic
from wardrisk.training.risk_model import RiskModel
from wardrisk.ward.reasons import reasons
from wardrisk.ward.records import rows_for

THURSDAY = pd.Timestamp("2024-03-07 07:00")
CREATININE = "lab_value:creatinine [mg/dL]"


@pytest.fixture
def reasons_for(hospital, stored, tmp_path):
    """Explain the patient A1 with a model in which each given feature adds so much, whatever its value."""
    hospital.admit("A1", "2024-03-03 08:00", age=81)
    template = stored(EVERY_KIND[0], "braden", EVERY_KIND[1])

    def explain(terms, study="cdiff_daily", edges=(0.5, 2.0)):
        variables = [Variable(name, edges if is_number(name) else None) for name in terms]
        predictor = Logistic(-3, curves=[([1], [term]) for term in terms.values()])
        groups = [GroupSummary(g.id, g.version, g.checksum, 1) for g in all_groups().values() if not g.retrospective]
        facts = replace(
            template.facts, study=study_named(study), features=replace(template.facts.features, groups=groups)
        )
        model = replace(template, model=RiskModel(variables, predictor, (0, 1), 0.1), facts=facts)
        with opened(hospital.tables, facts.study, tmp_path / study) as (db, provenance):
            add_stays(db, facts.study)
            rows = rows_for(db, provenance, model, pd.DataFrame({"admission_id": ["A1"], "index_time": [THURSDAY]}))
            return reasons(db, model, rows)[0]

    return explain


def test_a_drug_that_was_started_again_counts_its_days_from_the_new_start(hospital, reasons_for):
    for time in ("2024-03-02 09:00", "2024-03-06 09:00", "2024-03-07 06:00"):
        hospital.give("A1", "Rocephin 1 g", time)

    assert reasons_for({"medication:rocephin 1 g": 0.5}) == ["Ceftriaxone, day 2"]


def test_the_summaries_of_one_lab_and_the_names_of_one_drug_each_make_one_reason(hospital, reasons_for):
    hospital.measure("A1", "Creatinine", 1.2, "2024-03-04 05:00", "mg/dL", ref_high=1.3)
    hospital.measure("A1", "Creatinine", 3.1, "2024-03-07 04:00", "mg/dL", ref_high=1.3)
    for day in range(3, 8):
        hospital.give("A1", "Rocephin 1 g", f"2024-03-0{day} 06:00" if day > 3 else "2024-03-03 09:00")
    terms = {f"{CREATININE}:latest": 0.5, f"{CREATININE}:change": 0.4, "lab:creatinine:high": 0.3, "age:years": 0.6}
    terms |= dict.fromkeys(["medication:rocephin 1 g", "drug_class:cephalosporin", "curated:antimicrobials_assoc"], 0.3)

    assert reasons_for(terms) == ["Creatinine 3.1 mg/dL, up from 1.2 on Monday", "Ceftriaxone, day 5", "Age 81"]
    assert reasons_for(terms, "cdiff")[:2] == [
        "Creatinine 3.1 mg/dL on 7 Mar, up from 1.2 on 4 Mar",
        "Ceftriaxone on 7 Mar",
    ]


@pytest.mark.parametrize("flag", ["high", "critical", "abnormal"])
def test_a_recovery_is_not_given_as_a_reason_however_the_result_is_flagged(hospital, reasons_for, flag):
    hospital.measure("A1", "Creatinine", 4.4, "2024-03-04 05:00", "mg/dL", flag=flag)
    hospital.measure("A1", "Creatinine", 3.1, "2024-03-07 04:00", "mg/dL", flag=flag)

    assert reasons_for({f"{CREATININE}:latest": 0.5}) == ["Creatinine 3.1 mg/dL today"]


def test_a_normal_value_is_never_a_reason(hospital, reasons_for):
    hospital.braden("A1", "2024-03-07 06:00", 4, 4, 4, 2, 4, 3)
    hospital.measure("A1", "Creatinine", 1.0, "2024-03-07 04:00", "mg/dL")
    terms = {"braden:moisture": 2, "braden:friction": 2, "braden:total": 2, f"{CREATININE}:latest": 2}

    assert reasons_for(terms | {"braden:mobility": 0.1}) == ["Braden mobility 2 of 4"]


def test_a_stopped_drug_a_bound_and_a_diagnosis_are_worded_without_codes(hospital, reasons_for):
    hospital.give("A1", "clindamycin", "2024-03-04 09:00")
    hospital.measure("A1", "eGFR", "<15", "2024-03-06 09:00", ref_low=60)
    hospital.admit("before", "2024-01-03 08:00", until="2024-01-09 08:00", patient="PA1")
    hospital.code("before", "428.0")

    assert reasons_for({"medication:clindamycin": 3, "lab:egfr:low": 2, "previous_diagnosis:428": 1}) == [
        "Clindamycin, last recorded on Monday",
        "eGFR <15 yesterday",
        "Heart failure in the last stay",
    ]


def test_a_value_that_nothing_shows_to_be_unusual_and_an_event_that_did_not_happen_are_no_reasons(
    hospital, reasons_for
):
    hospital.measure("A1", "Sodium", 140, "2024-03-07 04:00")
    hospital.event("A1", "fall", "2024-03-06 04:00", 0)
    hospital.event("A1", "restraint", "2024-03-06 04:00", 0)
    hospital.event("A1", "delirium", "2024-03-06 04:00", 1)
    terms = ["lab_value:sodium:hours_since", "event:fall:latest", "event:restraint:count", "event:delirium:latest"]

    assert reasons_for(dict.fromkeys(terms, 1), edges=(1.0,)) == ["Delirium 1 yesterday"]


def test_brackets_in_a_tests_name_and_colons_in_a_coding_system_keep_their_group_and_words(hospital, reasons_for):
    hospital.measure("A1", "Glucose [POC]", 31, "2024-03-07 04:00")
    hospital.measure("A1", "Ölsäure:\nÄ [x]", 9, "2024-03-07 04:00", "arb [u]")
    hospital._add("procedures", "A1", code="Chest drain: left", system="urn:site:procedures", time="2024-03-06 04:00")
    terms = {"lab_value:glucose [poc] []:latest": 3, "lab_value:ölsäure: ä [x] [arb[u]]:latest": 2}

    assert reasons_for(terms | {"procedure:urn:site:procedures:CHEST DRAIN: LEFT": 1}) == [
        "Glucose [poc] 31 today",
        "Ölsäure: ä [x] 9 arb[u] today",
        "Chest drain: left",
    ]


def test_a_value_that_is_recovering_is_given_without_its_trend(hospital, reasons_for):
    hospital.measure("A1", "Creatinine", 5.0, "2024-03-04 05:00", "mg/dL", ref_high=1.3)
    hospital.measure("A1", "Creatinine", 3.1, "2024-03-07 04:00", "mg/dL", ref_high=1.3)

    assert reasons_for({f"{CREATININE}:latest": 1}) == ["Creatinine 3.1 mg/dL today"]
