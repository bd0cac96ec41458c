import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wardrisk.evaluation.bootstrap import Bootstrap
from wardrisk.evaluation.masking import count, exact_counts, is_hidden, joined_bins, rate, rounded, share
from wardrisk.evaluation.thresholds import Confusion, confusion_cells, decision_curve

counts = st.one_of(st.integers(0, 16), st.integers(0, 400))
tables = st.integers(1, 4).flatmap(lambda n: st.lists(st.lists(counts, min_size=n, max_size=n), min_size=1, max_size=9))


def test_counts_from_1_to_12_are_hidden_and_the_rest_go_to_the_nearest_5():
    assert [count(n) for n in range(24)] == ["0", *["≤12"] * 12, *["15"] * 5, *["20"] * 5, "25"]


def test_the_exact_edition_neither_hides_nor_rounds_and_ends_with_its_block():
    with exact_counts():
        assert (count(7), count(1203), share(7, 28), rate(1, 8)) == ("7", "1,203", "25.0%", 0.125)
    assert count(7) == "≤12"


def test_rates_come_from_rounded_counts_and_are_hidden_with_them():
    assert Confusion(tp=23, fp=77, fn=48, tn=852).rounded_rates() == pytest.approx(
        {
            "sensitivity": 25 / 75,
            "specificity": 850 / 925,
            "ppv": 25 / 100,
            "npv": 850 / 900,
            "alert_rate": 100 / 1000,
            "number_needed_to_alert": 4,
        }
    )
    hidden = {name for name, value in Confusion(6, 77, 48, 852).rounded_rates().items() if np.isnan(value)}
    assert hidden == {"sensitivity", "ppv", "number_needed_to_alert"}


def test_an_interval_does_not_give_back_the_exact_count():
    y, bootstrap = np.arange(1000) < 100, Bootstrap(np.arange(1000))
    middles = []
    for caught in (28, 32):
        found = bootstrap.alert_rates(confusion_cells(y, np.arange(1000) < caught))["sensitivity"]
        middles.append((found.low + found.high) / 2)

    assert middles == pytest.approx([0.3, 0.3], abs=0.007)


def test_a_decision_curve_has_a_gap_where_its_counts_are_hidden():
    y = np.repeat([True, False, True, False], [6, 100, 44, 850])
    risk = np.repeat([0.6, 0.6, 0.2, 0.01], [6, 100, 44, 850])

    curve = decision_curve(y, risk, [0.1, 0.5, 0.7])

    assert curve.model == pytest.approx([(50 - 100 / 9) / 1000, np.nan, 0], nan_ok=True)


@settings(derandomize=True, deadline=None)
@given(tables)
def test_runs_cover_the_rows_and_hold_no_hidden_count(rows):
    table, found = np.array(rows), joined_bins(rows)

    assert not np.isnan(rounded([table[run].sum(axis=0) for run in found])).any()
    covered = [row for run in found for row in range(run.start, run.stop)]
    assert covered == ([] if is_hidden(table.sum(axis=0)).any() else list(range(len(table))))
