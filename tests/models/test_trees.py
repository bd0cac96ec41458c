from itertools import permutations

import numpy as np
import pytest
import xgboost

from wardrisk.models import trees


@pytest.mark.parametrize("seed", range(3))
def test_predictions_are_xgboosts_and_parts_are_shapley_values_by_their_definition(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(500, 4)).round(1).astype("float32")
    y = X[:, 0] * X[:, 1] + X[:, 2] > rng.normal(size=500)
    X[rng.random(X.shape) < 0.2] = np.nan
    oracle = xgboost.XGBClassifier(n_estimators=8, max_depth=6, base_score=0.5, n_jobs=1).fit(X, y)
    fitted, rows, baseline = trees.from_xgboost(oracle.get_booster()), X[:20], X[-1]

    expected = np.zeros(rows.shape)
    for order in permutations(range(4)):
        current = np.tile(baseline, (len(rows), 1))
        for column in order:
            before = trees.predict(fitted, current)
            current[:, column] = rows[:, column]
            expected[:, column] += (trees.predict(fitted, current) - before) / 24

    np.testing.assert_allclose(trees.predict(fitted, X), oracle.predict(X, output_margin=True), atol=1e-5)
    np.testing.assert_allclose(trees.shapley_values(fitted, rows, baseline), expected, atol=1e-12)
