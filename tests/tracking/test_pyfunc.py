import numpy as np
import pandas as pd
import pytest
from mlflow.exceptions import MlflowException

from wardrisk.features.matrix import KEY
from wardrisk.tracking.pyfunc import _load_pyfunc


@pytest.fixture(scope="module")
def predictor(stored, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    stored("cdiff", "emr").write(folder)
    return _load_pyfunc(str(folder))


def test_every_row_of_the_features_is_accepted_and_gets_its_validated_risk(predictor, trained):
    outputs, rows = trained("cdiff")[0], {}
    for admission, time, name, value in pd.read_parquet(outputs.features)[[*KEY, "feature", "value"]].to_numpy():
        rows.setdefault((admission, time), {})[name] = value
    validated = pd.read_parquet(outputs.predictions).query("model == 'emr'").set_index(KEY).risk

    risks = predictor.predict(pd.DataFrame({"features": rows.values()}, pd.MultiIndex.from_tuples(rows))).risk

    np.testing.assert_allclose(risks[validated.index], validated, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({}, "Row 2 is empty"),
        (None, "Row 2 is empty"),
        ({"age": 81}, "name 'age'.*Did you mean 'age:years'"),
        ({"age:years": 81, "lab:BUN:high": 1}, "name 'lab:BUN:high'"),
        ({"age:years": 81, "lab:bun:hihg": 1}, "name 'lab:bun:hihg'"),
        ({"braden:total": 12}, "name 'braden:total'"),  # a feature, but not of this study
        *(
            ({"age:years": value}, "'age:years' that is not a number")
            for value in ("81", None, np.nan, np.inf, True, [])
        ),
    ],
)
def test_a_row_that_cannot_be_read_is_refused_with_the_cause(row, message, predictor):
    with pytest.raises(MlflowException, match=message):
        predictor.predict(pd.DataFrame({"features": [{"age:years": 81}, row]}))
