import numpy as np
import pytest
from scipy import stats

from wardrisk.errors import InputError
from wardrisk.evaluation.association import chi_squared, two_by_two, welch


@pytest.mark.parametrize(("rows", "cases"), [(12, 6), (200, 100), (5170, 400), (5170, 5100), (300_000, 900)])
def test_each_column_gets_scipys_test(rows, cases):
    rng = np.random.default_rng(rows)
    ones = np.geomspace(1, rows / 2, 25).astype(int)
    ones = np.concatenate([ones, rows - ones, [min(40, rows - 1)]])
    both = stats.nchypergeom_fisher.rvs(rows, cases, ones, 1.5, random_state=rng)

    for a, n, chi2, p, exact in zip(both, ones, *two_by_two(both, ones, cases, rows), strict=True):
        table = [[a, n - a], [cases - a, rows - cases - n + a]]
        pearson = stats.chi2_contingency(table, correction=False)
        assert exact == (pearson.expected_freq.min() < 20)
        assert chi2 == pytest.approx(pearson.statistic)
        assert p == pytest.approx((stats.fisher_exact(table) if exact else pearson).pvalue, rel=1e-7, abs=1e-300)


def test_a_constant_column_or_outcome_shows_nothing():
    for result in two_by_two([0, 30], [0, 100], 30, 100), two_by_two([0, 0], [5, 50], 0, 100):
        assert (result.chi2.tolist(), result.p.tolist()) == ([0, 0], [1, 1])


def test_impossible_counts_are_refused():
    with pytest.raises(InputError, match="negative"):
        two_by_two([5], [4], 10, 100)


def test_categories_equal_scipys_test_without_their_empty_rows():
    expected = stats.chi2_contingency([[10, 30], [20, 25], [3, 40]])

    assert chi_squared([[10, 30], [0, 0], [20, 25], [3, 40]]) == pytest.approx(expected[:2])


def test_measurements_equal_scipys_test_without_their_missing_values():
    first, second = [61, 70, np.nan, 85, 59], [40, 52, 77, 38, 45, 66]

    assert welch(first, second) == pytest.approx(
        tuple(stats.ttest_ind(first, second, equal_var=False, nan_policy="omit"))
    )


def test_what_cannot_be_tested_has_no_p_value():
    assert np.isnan([chi_squared([[3, 4]]).p, welch([1], [2, 3]).p, welch([0.1] * 3, [0.1] * 7).p]).all()
