import json
import re
import subprocess
import sys
from dataclasses import replace
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency
from sklearn.metrics import confusion_matrix, roc_auc_score

from tests.report.reading import (
    CDIFF,
    DAILY,
    ULCER,
    analysed,
    edit,
    exact_counts_in,
    first_number,
    nearest_5,
    predicted,
)
from wardrisk.features.matrix import KEY
from wardrisk.files import read_json, write_json
from wardrisk.report.sections.table_one import category_rows

SLOW_STUDIES = [("pressure_ulcer_paper",), ("pressure_ulcer_discharges",)]
STUDIES = [CDIFF, ULCER, DAILY, *(pytest.param(study, marks=pytest.mark.slow) for study in SLOW_STUDIES)]


@pytest.mark.parametrize("study", STUDIES, ids=lambda study: study[0])
def test_a_report_is_whole_private_and_agrees_with_the_metrics(report, study):
    found = report(*study)

    shown = {row["Model"]: list(row.values())[2] for row in found.table("auroc")}
    for name, metrics in read_json(found.outputs.metrics).items():
        assert shown[name] == "{auroc:.3f} ({auroc_low:.3f} to {auroc_high:.3f})".format(**metrics)
    assert "Synthetic data." in found.html
    assert ("Retrospective." in found.html) == found.settings.study.retrospective
    assert not re.search(r"SIM-|\bnan\b|(src|href)=\"http", found.html)
    ids = re.findall(r' id="([^"]+)"', found.html)
    assert len(ids) == len(set(ids))
    for name, content in found.files.items():
        assert b"SIM-" not in content
        assert name.endswith(".csv") or ElementTree.fromstring(content).tag.endswith("svg")
    assert exact_counts_in(found.html, found.files) == []


def test_each_part_appears_where_it_applies(report):
    cdiff, ulcer = report(*CDIFF), report(*ULCER)

    assert {"without_suspected.csv", "curated_variables.csv"} <= cdiff.files.keys() - ulcer.files.keys()
    assert {
        "blanket_network.svg",
        "network_network.svg",
    } <= ulcer.files.keys() - cdiff.files.keys()
    assert {"tuning_emr.svg", "roc_zoomed.svg", "workload.csv"} <= cdiff.files.keys()
    assert "risk_against_measurements.svg" in ulcer.files
    assert "Here (network)" in ulcer.html
    assert "0.8129" in cdiff.html
    assert "Kaewprag et al. 2017 and this study" in ulcer.html
    assert "an ulcer code but no charted injury" in ulcer.html


def test_auroc_by_risk_period_and_of_the_true_risks_match_scikit_learn(report):
    found = report(*CDIFF)
    rows, table = predicted(found, "emr"), {row["Model"]: row for row in found.table("auroc")}
    later = rows[rows.outcome_time.fillna(rows.discharge_time) - rows.admit_time > pd.Timedelta(hours=48)]
    truth = pd.read_parquet(found.outputs.true_risks).query("outcome == 'cdiff'").set_index(["admission_id", "time"])
    true_risk = truth.risk.reindex(pd.MultiIndex.from_frame(rows[KEY]), fill_value=0)

    assert first_number(table["emr"]["AUROC, risk period over 48 h"]) == round(
        roc_auc_score(later.outcome, later.risk), 3
    )
    ceiling = table["true risks (ceiling)"]["AUROC, risk period over 24 h"]
    assert first_number(ceiling) == round(roc_auc_score(rows.outcome, true_risk), 3)


@pytest.mark.slow
def test_the_braden_rule_alerts_at_13_or_less(report):
    found = report(*ULCER, "source.admissions=30000", "study.models=[braden]")
    totals = pd.read_parquet(found.outputs.features).query("feature == 'braden:total'")
    rows = predicted(found, "braden").merge(totals, "left", on=KEY)
    tn, fp, fn, tp = confusion_matrix(rows.outcome, rows.value <= 13).ravel()

    (row,) = [row for row in found.table("confusion") if row["Alert rule"] == "Braden total ≤ 13"]
    assert [first_number(cell) for cell in list(row.values())[1:5]] == [nearest_5(n) for n in (tp, fn, fp, tn)]


def test_table_one_counts_and_tests_as_scipy_does(report):
    found = report(*CDIFF)
    stays = analysed(found)
    counts, rows = (
        (pd.crosstab(stays.sex, stays.outcome) / 5).round() * 5,
        {row[""]: row for row in found.table("table_1")},
    )

    assert first_number(rows["Female"]["With the outcome"]) == counts.loc["female", 1]
    assert rows["Female"]["p"] + rows["Male"]["p"] == f"{chi2_contingency(counts, correction=False).pvalue:.3f}"


def test_a_delay_that_was_only_assumed_says_so(report):
    delays = {row["Feature group"]: row["Median delay"] for row in report(*CDIFF).table("availability")}

    assert delays["The last visit's diagnoses"] == "168.0 h (assumed)"
    assert re.fullmatch(r"[\d.]+ h", delays["Flagged labs"])


@pytest.mark.slow
def test_the_share_of_labs_not_yet_known_is_measured_from_the_tables(unwritten):
    found = unwritten(*CDIFF)
    labs = found.outputs.tables / "labs.parquet"
    edit(labs, lambda rows: rows.assign(known_at=rows.time + pd.Timedelta(hours=12)))
    events = pd.read_parquet(labs).merge(analysed(found), on="admission_id").query("time <= index_time")

    late = (events.known_at > events.index_time).sum()

    (row,) = [row for row in found.write().table("availability") if row["Feature group"] == "Flagged labs"]

    assert row["Median delay"] == "12.0 h"
    assert row["Not yet known"] == f"{nearest_5(late) / nearest_5(len(events)):.2%}" != "0.00%"


@pytest.mark.slow
def test_equal_inputs_give_equal_bytes_in_a_process_that_loads_no_heavy_library(report, unwritten):
    first, second = report(*ULCER), unwritten(*ULCER)
    write_json(second.outputs.settings, second.settings)
    edit(second.outputs.predictions, lambda rows: rows.sample(frac=1, random_state=0))
    script = """
import sys
from wardrisk.files import read_typed
from wardrisk.outputs import Outputs
from wardrisk.report.study import write_report
from wardrisk.settings.settings import Settings
outputs = Outputs("pressure_ulcer")
write_report(outputs, read_typed(outputs.settings, Settings))
print(*{"sklearn", "mlflow", "hydra", "matplotlib.pyplot"} & set(sys.modules), end="")
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=second.outputs.workspace, capture_output=True, text=True)

    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert second.outputs.report.read_text(encoding="utf-8") == first.html
    assert {path.name: path.read_bytes() for path in second.outputs.figures.iterdir()} == first.files


@pytest.mark.slow
def test_odd_names_stay_text_and_rare_ones_are_not_named(unwritten):
    found, odd = unwritten(*ULCER), "=1+1<img src=x>'; --\"}"
    outputs = found.outputs

    def rename_drugs(rows):
        rare = rows.admission_id.isin(rows.admission_id.unique()[:10])
        return rows.assign(name=np.where(rare, "zzrare", np.where(rows.index % 2, odd, rows.name)))

    edit(outputs.tables / "medications.parquet", rename_drugs)
    edit(outputs.cohort, lambda rows: rows.assign(unit=odd, service=np.where(rows.index < 10, "zzrare", "surgery")))
    training, network = read_json(outputs.training), read_json(outputs.models / "network.json")
    common, rare = (variable["name"] for variable in network["variables"][-2:])
    training["models"]["network"]["rare_variables"] = [rare]
    for path, content in ((outputs.training, training), (outputs.models / "network.json", network)):
        text = json.dumps(content).replace(json.dumps(common), json.dumps("unit:<img>"))
        path.write_text(text.replace(json.dumps(rare), '"unit:zzrare"'))

    found.write()

    assert "<img" not in found.html
    assert odd in unescape(found.html)
    assert "Unit: &lt;img&gt;" in found.html
    assert found.table("unmatched_drugs")[0]["As written"] == f"'{odd}"
    assert f"'{odd}" in [row["Group"] for row in found.table("subgroups")]
    assert "zzrare" not in found.html.lower()


def as_external(found, model):
    edit(found.outputs.predictions, lambda rows: rows[rows.model == model])
    write_json(found.outputs.tuning, {})
    edit(found.outputs.split, lambda rows: rows[rows.part == "validation"])
    return found


def test_an_external_validation_says_so_and_is_whole(unwritten):
    found = as_external(unwritten(*ULCER), "network").write("Version 3, on another source's records")

    assert "Version 3, on another source's records." in unescape(found.html)
    assert "The study left out" not in found.html
    assert found.table("workload")[0]["Setting"].startswith("risk=")
    assert "Training" not in [row["Step"] for row in found.table("flow")]
    assert {"auroc.csv", "strongest_variables.csv", "blanket_network.svg", "tripod_ai.csv"} <= found.files.keys()


@pytest.mark.parametrize("cases", [12, pytest.param(13, marks=pytest.mark.slow)])
def test_performance_is_withheld_where_it_would_give_away_a_small_number_of_cases(unwritten, cases):
    found = as_external(unwritten(*ULCER), "logistic")
    surplus = analysed(found).query("outcome == 1").admission_id[cases:]
    edit(found.outputs.split, lambda rows: rows[~rows.admission_id.isin(surplus)])

    found.write("Version 1")

    assert ("Too few cases." in found.html) == ("auroc.csv" not in found.files) == (cases == 12)
    assert found.table("flow")[-1]["Cases"] == {12: "≤12", 13: "15"}[cases]
    assert ("With the outcome" in found.table("table_1")[0]) == (cases == 13)


@pytest.mark.slow
def test_shuffled_outcomes_have_a_banner_and_no_ceiling(unwritten):
    found = unwritten(*ULCER)
    found.settings = replace(found.settings, study=replace(found.settings.study, shuffle_outcomes=True))
    edit(found.outputs.cohort, lambda rows: rows.assign(outcome_time=rows.outcome_time.where(rows.outcome > 1)))

    html = found.write().html

    assert "Shuffled outcomes." in html
    assert "ceiling" not in html


def test_every_file_keeps_its_title_and_its_synthetic_mark(report):
    found = report(*CDIFF)

    for name, content in found.files.items():
        title = re.search(rf'<figcaption>([^<]*) <span class="file">figures/{name}<', found.html)[1]
        text = content.decode() if name.endswith(".csv") else " ".join(ElementTree.fromstring(content).itertext())
        assert unescape(title) in text
        assert "SYNTHETIC DATA" in text


def test_one_setting_writes_an_exact_edition_under_data_and_leaves_the_report_as_it_was(report, unwritten):
    found, public = unwritten(*DAILY), report(*DAILY)
    found.settings = replace(found.settings, exact_report=True)
    folder, rows = found.outputs.exact_report, analysed(found).query("part == 'validation'")

    assert (found.write().html, found.files) == (public.html, public.files)
    page, files = (folder / "index.html").read_text(), {f.name: f.read_bytes() for f in folder.glob("figures/*")}
    assert folder.is_relative_to(found.outputs.workspace / "data")
    assert "Internal edition." in page
    assert all(b"INTERNAL" in content for content in files.values())
    assert f"On {rows.admission_id.nunique():,} stays" in page
    assert f"with {rows[rows.outcome == 1].admission_id.nunique()} cases" in page
    assert len(exact_counts_in(page, files)) > 50  # so the search for exact counts can fail

    found.settings = public.settings
    found.write()
    assert not folder.exists()


@pytest.mark.slow
def test_a_gap_is_shown_without_naming_a_small_unit(unwritten):
    found, start = unwritten(*DAILY), pd.Timestamp("2024-06-01")
    gap = {"feed": "labs", "start": start, "end": start + pd.Timedelta(days=2), "expected": 412.3, "seen": 3}
    gaps = pd.DataFrame(gap | {"unit": ["MICU 1", "zzrare"], "from_the_start": False, "still_open": False})
    gaps.assign(partial=False).to_parquet(found.outputs.gaps)

    named, unnamed = found.write().table("gaps")

    assert "on MICU 1 from 2024-06-01" in named["Gap"]
    assert (named["Expected"], named["Found"]) == ("410", "≤12")
    assert "on a small unit" in unnamed["Gap"]


def test_the_positive_results_that_were_read_add_up_to_those_in_the_tables(report):
    found = report(*CDIFF)
    tests = pd.read_parquet(found.outputs.tables / "microbiology.parquet")

    rows = [row for row in found.table("test_readings") if row["Result"] in ("detected", "positive")]

    assert rows
    for row in rows:
        alike = (tests.test == row["Test"]) & (tests.result == row["Result"])
        assert first_number(row["Results"]) == nearest_5(alike.sum())


def test_a_large_category_with_almost_no_cases_counts_in_the_test_though_they_are_hidden():
    sizes = {"Medicine": (100, 1000), "Surgery": (100, 1000), "Obstetrics": (2, 300)}
    groups = pd.Series([name for name, size in sizes.items() for _ in range(sum(size))], dtype="category")
    y = np.concatenate([np.arange(sum(size)) < size[0] for size in sizes.values()])

    rows = category_rows("Service", groups, y)

    assert rows[1][-1] == f"{chi2_contingency([[100, 1000], [100, 1000], [12, 300]]).pvalue:.3f}" == "0.008"
