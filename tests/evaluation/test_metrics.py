import subprocess
import sys

import numpy as np
import pytest
from sklearn import metrics as oracle

from wardrisk.errors import InputError
from wardrisk.evaluation.metrics import auroc, log_loss

PAIRS = [(auroc, oracle.roc_auc_score), (log_loss, oracle.log_loss)]


@pytest.mark.parametrize(("ours", "theirs"), PAIRS)
def test_a_metric_equals_scikit_learns_in_any_row_order(ours, theirs, predictions):
    y, risk = predictions

    assert ours(y, risk) == ours(y[::-1], risk[::-1]) == pytest.approx(theirs(y, risk), rel=1e-12)


@pytest.mark.parametrize(("ours", "theirs"), PAIRS)
@pytest.mark.parametrize("risk", [[0.0, 1.0, 1.0, 0.0], [0.3] * 4])
def test_certain_and_constant_risks(ours, theirs, risk):
    assert ours([0, 0, 1, 1], risk) == pytest.approx(theirs([0, 0, 1, 1], risk))


@pytest.mark.parametrize("y", [[], [0, 0], [1, 1]])
def test_ranking_needs_both_classes(y):
    risk = [0.1, 0.2][: len(y)]

    assert np.isnan(auroc(y, risk))


@pytest.mark.parametrize(
    ("y", "risk", "cause"),
    [
        ([1, 2], [0.1, 0.2], "0 and 1"),
        ([1, np.nan], [0.1, 0.2], "0 and 1"),
        ([0, 1], [0.1, np.nan], "missing"),
        ([0, 1], [0.1], "each row"),
        ([0, 1], [[0.9, 0.1], [0.8, 0.2]], "each row"),
        ([0, 1], [10, 20], "probability"),
    ],
)
def test_bad_columns_are_refused(y, risk, cause):
    with pytest.raises(InputError, match=cause):
        log_loss(y, risk)


def test_evaluation_does_not_import_scikit_learn():
    code = "import sys; from wardrisk.evaluation import association, bootstrap; print('sklearn' in sys.modules)"

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
