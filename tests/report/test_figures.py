import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_curve as exact_roc

from wardrisk.report.blocks import Table
from wardrisk.report.effects import Effect
from wardrisk.report.network_drawings import PAGE_HEIGHT, PAGE_WIDTH, Arc, Structure, blanket, whole_network
from wardrisk.report.sections.roc import roc_curve
from wardrisk.report.sections.table_one import category_rows
from wardrisk.report.sections.timing import binned
from wardrisk.report.stay_groups import groups_of
from wardrisk.training.validation import Validation


def network(size):
    rng = np.random.default_rng(size)
    words = {f"v{n}": f"Variable with a fairly long name {n}" for n in range(size)} | {"outcome": "Pressure injury"}
    arcs = [Arc("outcome", f"v{n}") for n in range(0, size, 2)]
    arcs += [Arc(f"v{rng.integers(n)}", f"v{n}") for n in range(1, size)]
    return Structure(words, "outcome", arcs, [f"v{n}" for n in range(0, size, 2)])


def test_seven_of_unknown_sex_do_not_take_the_women_with_them():
    sex = ["female"] * 3478 + ["male"] * 3601 + ["unknown"] * 7
    stays = pd.DataFrame({"sex": sex, "patient_id": range(len(sex))})

    rows = category_rows("Sex", groups_of(stays, "sex"), np.arange(len(sex)) % 10 == 0)

    assert [row[:2] for row in rows[1:]] == [["Male", "3,600 (50.8%)"], ["Female", "3,480 (49.1%)"], ["Other", "≤12"]]


def test_a_unit_is_named_by_its_patients_and_not_by_their_stays():
    stays = pd.DataFrame({"unit": ["Burns"] * 50 + ["East"] * 11, "patient_id": [1, 2] * 25 + list(range(100, 111))})

    assert groups_of(stays, "unit").value_counts().to_dict() == {"Other": 50, "East": 11}


@pytest.mark.parametrize("digits", [1, 6])
def test_a_roc_curve_keeps_to_the_exact_one_and_leaves_out_hidden_counts(digits):
    rng = np.random.default_rng(0)
    y = np.arange(2000) < 100
    risk = (0.7 * rng.random(2000) + 0.3 * y * rng.random(2000)).round(digits)
    judged = Validation(pd.DataFrame({"admission_id": range(2000), "patient_id": range(2000), "outcome": y}), 0).judge(
        risk
    )

    curve = roc_curve(judged, np.ones(2000, dtype=bool))

    drawn = np.isfinite(curve.false_rates + curve.true_rates)
    exact = np.column_stack(exact_roc(y, risk, drop_intermediate=False)[:2])
    assert drawn.sum() >= 5
    for point in np.column_stack([curve.false_rates, curve.true_rates])[drawn]:
        assert np.abs(exact - point).max(axis=1).min() < 0.025
        assert round(100 * point[1]) in (0, 100, *range(15, 90, 5))


def test_a_histogram_gives_the_true_edges_of_its_joined_bins():
    days = np.random.default_rng(0).exponential(4, 150)

    edges, counts = binned(days)

    assert len(set(np.diff(edges))) > 1
    assert counts[:, 0] == pytest.approx(np.histogram(days, edges)[0], abs=2)
    assert counts.min() >= 15


@pytest.mark.parametrize("size", [8, 25, 120])
def test_a_whole_network_fits_a_page_legibly_and_names_every_variable(size):
    figure, *key = whole_network("n", "", "", network(size))

    assert figure.size[0] <= PAGE_WIDTH
    assert figure.size[1] <= PAGE_HEIGHT
    assert "Pressure" in figure.svg
    if size > 100:
        assert isinstance(key[0], Table)
        assert {row[1] for row in key[0].rows} == set(network(size).words.values())
    elif not key:
        assert figure.svg.count("Variable with") == size


def test_the_blanket_puts_what_lowers_the_risk_left_of_the_outcome_and_what_raises_it_right():
    svg = blanket("b", network(4), {"v0": Effect("v0", "", np.log(2.5)), "v2": Effect("v2", "", np.log(0.4))}).svg

    lowers, outcome, raises = (
        float(re.search(rf' x="([\d.]+)"[^>]*>[^<]*{text}', svg)[1]) for text in ("0.40", "Pressure", "2.50")
    )
    assert lowers < outcome < raises
