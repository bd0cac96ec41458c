import numpy as np
import pytest
from sklearn import metrics as oracle

from wardrisk.errors import InputError
from wardrisk.evaluation import bootstrap as module
from wardrisk.evaluation.bootstrap import Bootstrap
from wardrisk.evaluation.calibration import calibration_intercept, recalibration
from wardrisk.evaluation.masking import exact_counts
from wardrisk.evaluation.thresholds import confusion_cells, sensitivity_at_specificity

PATIENTS = np.random.default_rng(0).integers(500, size=900).astype(str)
STATISTICS = {
    "auroc": (lambda m: m.auroc(), oracle.roc_auc_score, 1e-12),
    "auprc": (lambda m: m.auprc(), oracle.average_precision_score, 1e-12),
    "brier": (lambda m: m.brier(), oracle.brier_score_loss, 1e-12),
    "log loss": (lambda m: m.log_loss(), oracle.log_loss, 1e-12),
    "slope": (lambda m: m.calibration_slope(), lambda y, r: recalibration(y, r)[1], 1e-4),
    "intercept": (lambda m: m.calibration_intercept(), calibration_intercept, 1e-4),
    "matched": (lambda m: m.roc([0.1])[0], lambda y, r: sensitivity_at_specificity(y, r, 0.9), 1e-12),
}


def resamples(bootstrap, n, mask=True):
    return [np.arange(len(bootstrap.patients)).repeat(bootstrap.weights(k) * mask) for k in range(n)]


@pytest.mark.parametrize("name", STATISTICS)
@pytest.mark.parametrize("mask", [np.ones(900, bool), np.arange(900) % 3 == 0], ids=["all", "subset"])
def test_a_statistic_equals_a_loop_over_the_same_resamples(predictions, name, mask):
    y, risk = predictions
    ours, theirs, tolerance = STATISTICS[name]
    bootstrap = Bootstrap(PATIENTS, n=12)

    estimate = ours(bootstrap.judge(y, risk).subset(mask))
    expected = [theirs(y[rows], risk[rows]) for rows in resamples(bootstrap, 12, mask)]

    assert estimate.value == pytest.approx(theirs(y[mask], risk[mask]), abs=1e-9)
    assert estimate.draws == pytest.approx(expected, abs=tolerance)
    assert [estimate.low, estimate.high] == pytest.approx(np.percentile(expected, [2.5, 97.5]), abs=tolerance)


def test_alert_rates_equal_a_loop_over_the_same_resamples(predictions):
    y, risk = predictions
    bootstrap, flagged, among = Bootstrap(PATIENTS, n=12), risk >= 0.3, np.arange(900) % 3 > 0

    with exact_counts():
        rates = bootstrap.alert_rates(confusion_cells(y, flagged), among)

    for name, theirs in (("sensitivity", oracle.recall_score), ("ppv", oracle.precision_score)):
        assert rates[name].value == pytest.approx(theirs(y[among], flagged[among]))
        assert rates[name].draws == pytest.approx([theirs(y[k], flagged[k]) for k in resamples(bootstrap, 12, among)])


def test_auroc_within_strata_weighs_each_stratum_by_its_pairs(predictions):
    y, risk = predictions
    bootstrap, strata = Bootstrap(PATIENTS, n=5), np.arange(900) ** 2 % 7

    def theirs(rows):
        parts = [rows[strata[rows] == stratum] for stratum in np.unique(strata)]
        pairs = [y[part].sum() * (~y[part]).sum() for part in parts]
        return np.average([oracle.roc_auc_score(y[part], risk[part]) for part in parts], weights=pairs)

    estimate = bootstrap.judge(y, risk).auroc_within(strata)

    assert estimate.values == pytest.approx([theirs(rows) for rows in [np.arange(900), *resamples(bootstrap, 5)]])


def test_bands_equal_a_loop_even_in_small_blocks(predictions, monkeypatch):
    monkeypatch.setattr(module, "BLOCK", 200)
    y, risk = predictions
    bootstrap, rates = Bootstrap(PATIENTS, n=8), [0.0123, 0.3456, 1]
    model = bootstrap.judge(y, risk)

    roc = model.roc(rates)

    assert roc.low == pytest.approx(np.percentile(roc.draws, 2.5, axis=1))
    for k, rows in enumerate(resamples(bootstrap, 8)):
        assert roc.draws[:, k] == pytest.approx(np.interp(rates, *oracle.roc_curve(y[rows], risk[rows])[:2]))


@pytest.mark.parametrize("seed", range(12))
def test_calibration_lines_hold_with_few_cases_and_extreme_risks(seed):
    rng = np.random.default_rng(seed)
    risk = rng.random(200) ** rng.choice([0.01, 1, 20])
    risk[:2] = [0, 1] if seed % 2 else risk[:2]
    y = np.isin(np.arange(200), np.argsort(risk)[-rng.integers(1, rng.choice([5, 150]), 3)])
    bootstrap = Bootstrap(range(200), n=25, seed=seed)
    model = bootstrap.judge(y, risk)

    slopes = [recalibration(y[rows], risk[rows])[1] for rows in resamples(bootstrap, 25)]
    shifts = [calibration_intercept(y[rows], risk[rows]) for rows in resamples(bootstrap, 25)]

    np.testing.assert_allclose(model.calibration_slope().draws, slopes, rtol=0.01, atol=1e-3)
    np.testing.assert_allclose(model.calibration_intercept().draws, shifts, atol=1e-3)


def test_row_order_changes_no_bit_and_the_seed_does(predictions):
    y, risk = predictions
    order = np.random.default_rng(1).permutation(900)
    model = Bootstrap(PATIENTS, 20).judge(y, risk)
    shuffled = Bootstrap(PATIENTS[order], 20).judge(y[order], risk[order])

    for statistic, *_ in STATISTICS.values():
        assert statistic(model).values.tobytes() == statistic(shuffled).values.tobytes()
    assert model.auroc().low != Bootstrap(PATIENTS, 20, seed=1).judge(y, risk).auroc().low


def test_repeating_a_patients_rows_does_not_narrow_the_interval(predictions):
    once = Bootstrap(PATIENTS).judge(*predictions).auroc()
    often = Bootstrap(PATIENTS.repeat(9)).judge(*(column.repeat(9) for column in predictions)).auroc()

    assert (often.low, often.high) == pytest.approx((once.low, once.high))


def test_the_spread_of_a_mean_is_its_standard_error(predictions):
    y, risk = predictions

    draws = Bootstrap(range(900), n=4000).judge(y, risk).brier().draws

    assert draws.std() == pytest.approx(((risk - y) ** 2).std() / 30, rel=0.05)


def test_differences_are_paired(predictions):
    y, risk = predictions
    bootstrap = Bootstrap(PATIENTS, 50)
    first = bootstrap.judge(y, risk).auroc()

    same_ranks = first - bootstrap.judge(y, risk / 2).auroc()

    assert (same_ranks.value, same_ranks.low, same_ranks.high) == (0, 0, 0)
    with pytest.raises(InputError, match="same resamples"):
        first - Bootstrap(PATIENTS, 50, seed=1).judge(y, risk).auroc()


@pytest.mark.parametrize(("cases", "has_interval"), [(1, False), (2, False), (5, True)])
def test_too_many_resamples_without_a_case_leave_no_interval(cases, has_interval):
    auroc = Bootstrap(range(300)).judge(np.arange(300) < cases, np.random.default_rng(0).random(300)).auroc()

    assert auroc.undefined == pytest.approx(np.exp(-cases), abs=0.04)
    assert np.isfinite([auroc.value, auroc.low, auroc.high]).tolist() == [True, has_interval, has_interval]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", STATISTICS)
def test_an_empty_subset_has_no_estimate(predictions, name):
    estimate = STATISTICS[name][0](Bootstrap(PATIENTS, 5).judge(*predictions).subset(np.zeros(900, bool)))

    assert np.isnan([estimate.value, estimate.low, estimate.high]).all()


def test_a_row_without_a_patient_is_refused():
    with pytest.raises(InputError, match="group for every row"):
        Bootstrap(["a", None])
