"""`python -m wardrisk.training.compile`: fill numba's cache at installation, so that the first run need not."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from xgboost import XGBClassifier

from wardrisk.features.curves import CurveEncoder
from wardrisk.features.forward_selection import ForwardSelection
from wardrisk.features.matrix import FeatureMatrix
from wardrisk.features.series_summaries import summarise
from wardrisk.features.steps import Discretizer
from wardrisk.models import trees
from wardrisk.models.logistic import L2LogisticRegression
from wardrisk.models.network.classifier import BayesianNetworkClassifier
from wardrisk.training.validation import Validation

if __name__ == "__main__":
    X = np.random.default_rng(0).random((200, 20)) < 0.1
    y = pd.Series(X[:, :3].any(axis=1), name="outcome")
    risk = L2LogisticRegression().fit(csr_array(X.astype(float)), y).predict_proba(X)[:, 1]
    states = pd.DataFrame(X).add_prefix("x").astype("category")
    BayesianNetworkClassifier().fit(states, y).predict_proba(states.shift())
    rows = pd.DataFrame({"admission_id": y.index, "patient_id": y.index, "outcome": y})
    judged = Validation(rows, seed=0).judge(risk)
    judged.estimates(threshold=0.5)
    judged.rows.roc([0.1])

    numbers = X.astype("float32")
    fitted = trees.from_xgboost(XGBClassifier(n_estimators=1).fit(numbers, y).get_booster())
    trees.predict(fitted, numbers)
    trees.shapley_values(fitted, numbers, numbers[0])
    positions, values = np.zeros(1, "int64"), np.zeros(1)
    summarise(positions, positions, values, np.zeros(1, "int32"), values, values, values, 1)

    features = FeatureMatrix.from_rows({"age:years": age} for age in range(len(y)))
    ages = Discretizer().fit_transform(features, patients=np.arange(len(y)))
    CurveEncoder().fit(ForwardSelection().fit_transform(ages, y), y)
