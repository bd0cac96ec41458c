import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pyagrum as gum
import pytest
from pgmpy.readwrite import BIFReader

from wardrisk.errors import InputError
from wardrisk.models.network.export import identifiers
from wardrisk.models.network.learner import Configuration, Learner
from wardrisk.models.network.network import Network

AWKWARD_NAMES = ["braden:total", "braden total", "diagnosis:707-nonPU", "038", "variable", "é {x}; //", "stable"]


@pytest.fixture
def awkward(sample):
    X, y = sample(n_rows=2000)
    X = X.assign(
        x0=X.x0 > 0,
        x1=X.x1.map({0: "a b", 1: "a,b", 2: "", 3: "table"}),
        x2=X.x2 - 1.5,
        x3=pd.cut(X.x3, [-1, 0, 1, 5]),
    )
    X = X.set_axis(AWKWARD_NAMES, axis=1).assign(constant=1)
    return Learner.from_frame(X, y).learn(Configuration()).network, X


def test_json_keeps_a_network_exactly(awkward):
    network, X = awkward

    copy = Network.from_dict(json.loads(json.dumps(network.to_dict(), allow_nan=False)))

    assert repr(copy.to_dict()) == repr(network.to_dict())
    assert np.array_equal(copy.predict_proba(X), network.predict_proba(X))


def test_the_markov_blanket_is_pgmpys(sample):
    for seed in range(5):
        network = Learner.from_frame(*sample(seed, n_features=15)).learn(Configuration()).network

        assert set(network.markov_blanket) == set(network.to_pgmpy().get_markov_blanket("outcome"))


def test_pgmpy_reads_the_bif(awkward):
    network, _ = awkward
    word = dict(zip(network.names, identifiers(network.names, "v"), strict=True))

    model = BIFReader(string=network.to_bif()).get_model()

    assert set(model.edges) == {(word[parent], word[child]) for parent, child in network.arcs}
    for name, table in (network.tables | {"constant": [1, 0]}).items():
        np.testing.assert_array_equal(np.moveaxis(model.get_cpds(word[name]).values, 0, -1), table)


def test_pyagrum_reads_the_bif(awkward, tmp_path):
    network, _ = awkward
    word = dict(zip(network.names, identifiers(network.names, "v"), strict=True))
    (tmp_path / "network.bif").write_text(network.to_bif())

    model = gum.loadBN(str(tmp_path / "network.bif"))

    for name, table in (network.tables | {"constant": [1, 0]}).items():
        axes = [word[name], *(word[parent] for parent in reversed(network.parents[name]))]
        np.testing.assert_allclose(model.cpt(word[name]).reorganize(axes).toarray(), table, rtol=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"parents": ["ulcer"], "table": [[0.5, 0.5]] * 2}, "cycle"),
        ({"parents": ["age"]}, "age"),
        ({"table": [1.0]}, "does not fit"),
        ({"table": [0.5, 0.6]}, "sum to 1"),
        ({"table": [np.nan, 1]}, "sum to 1"),
        ({"states": [0, 0]}, "named once"),
        ({"name": "ulcer"}, "named once"),
    ],
)
def test_a_damaged_network_is_refused(change, message):
    sepsis = {"name": "sepsis", "states": [0, 1], "parents": [], "table": [0.9, 0.1]}
    ulcer = {"name": "ulcer", "states": [0, 1], "parents": ["sepsis"], "table": [[0.9, 0.1]] * 2}

    with pytest.raises(InputError, match=message):
        Network.from_dict({"target": "ulcer", "nodes": [sepsis | change, ulcer]})


def test_a_new_process_predicts_without_compiling_or_heavy_imports(ward):
    network = Learner.from_frame(*ward).learn(Configuration()).network
    expected = network.predict_proba(pd.DataFrame({"sepsis": [1, None]}))
    script = f"""
import sys, pandas as pd
from numba.core.event import install_recorder
from wardrisk.models.network.network import Network
with install_recorder("numba:compile") as compilations:
    print(Network.from_dict({network.to_dict()}).predict_proba(pd.DataFrame({{"sepsis": [1, None]}})).tolist())
print(len(compilations.buffer), "sklearn" in sys.modules, "pgmpy" in sys.modules)
"""

    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout

    assert output.splitlines() == [str(expected.tolist()), "0 False False"]
