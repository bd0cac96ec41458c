"""Each kind of model gives its validated risks through `score`, through MLflow's server, and through MLflow alone."""

import json
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import numpy as np
import pandas as pd
import pytest

from tests.workspace import SMALL, free_port
from wardrisk.features.matrix import KEY

pytestmark = pytest.mark.slow
NAME, STUDY = "pressure_ulcer", "study=pressure_ulcer"
KINDS = ("logistic", "network", "gradient_boosting")


@pytest.fixture(scope="module")
def workspace(new_workspace):
    workspace = new_workspace()
    workspace.wardrisk("run", STUDY, *SMALL, f"study.models=[{','.join(KINDS)}]")
    return workspace


@pytest.fixture(scope="module", params=KINDS)
def validated(request, workspace):
    """Promote one kind of model, and return its validation rows with their features and risks."""
    workspace.wardrisk("promote", STUDY, f"model={request.param}", "force=true")
    rows = pd.read_parquet(workspace / f"data/{NAME}/predictions.parquet", filters=[("model", "==", request.param)])
    long = pd.read_parquet(workspace / f"data/{NAME}/features.parquet")
    # JSON writers give 1 for 1.0.
    features = {
        key: {name: int(value) if value % 1 == 0 else value for name, value in zip(row.feature, row.value, strict=True)}
        for key, row in long.groupby(KEY)
    }
    return rows.assign(features=[features[key] for key in zip(rows.admission_id, rows.index_time, strict=True)])


def ask(address, rows):
    body = json.dumps({"dataframe_records": [{"features": row} for row in rows]}).encode()
    answer = json.load(urlopen(Request(f"{address}/invocations", body, {"Content-Type": "application/json"})))
    return [row["risk"] for row in answer["predictions"]]


def test_the_server_gives_the_validated_risks_and_refuses_what_it_cannot_read(workspace, validated):
    port = free_port()

    with workspace.serving("make", "serve", f"STUDY={NAME}", f"ARGS=port={port}", port=port) as address:
        np.testing.assert_allclose(ask(address, validated.features), validated.risk, rtol=0, atol=1e-9)
        for row, cause in [
            ({}, "is empty"),
            ({"age": 81}, "'age'"),
            ({"lab:BUN:high": 1}, "'lab:BUN:high'"),
            ({"age:years": "old"}, "not a number"),
        ]:
            with pytest.raises(HTTPError) as refusal:
                ask(address, [row])
            assert (refusal.value.code, cause in json.load(refusal.value)["message"]) == (400, True), row


def test_score_gives_the_validated_risks(workspace, validated):
    workspace.wardrisk("score", STUDY, f"at={validated.index_time.quantile(0.5):%Y-%m-%d} 23:00", "out=list.parquet")

    both = pd.read_parquet(workspace / "list.parquet").query("status == 'scored'").merge(validated, on="admission_id")

    assert len(both) >= 3
    np.testing.assert_allclose(both.risk_x, both.risk_y, rtol=0, atol=1e-9)


def test_mlflow_alone_loads_the_champion_from_its_bundled_code(workspace, validated, tmp_path):
    (tmp_path / "rows.json").write_text(json.dumps(list(validated.features)))

    workspace.python(f"""
        import json, os, sys
        os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_MODEL_CATALOG_URI="")
        import mlflow, pandas
        mlflow.set_tracking_uri("sqlite:///mlruns/mlflow.db")
        model = mlflow.pyfunc.load_model("models:/{NAME}@champion")
        rows = pandas.DataFrame({{"features": json.load(open({str(tmp_path / "rows.json")!r}))}})
        model.predict(rows).to_parquet({str(tmp_path / "risks.parquet")!r})
        assert "/code/wardrisk/" in sys.modules["wardrisk"].__file__
    """)

    np.testing.assert_allclose(pd.read_parquet(tmp_path / "risks.parquet").risk, validated.risk, rtol=0, atol=1e-12)
