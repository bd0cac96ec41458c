import itertools

import numpy as np
import pandas as pd
import pytest
from pgmpy.inference import VariableElimination

from wardrisk.errors import InputError
from wardrisk.models.network.learner import Configuration, Learner
from wardrisk.models.network.network import Network


def learn(X, y):
    return Learner.from_frame(X, y).learn(Configuration()).network


def with_gaps(X):
    """Blank out none of the first row, all of the last, and a growing share of those between."""
    return X.mask(np.random.default_rng(0).random(X.shape) < np.linspace(0, 1, len(X))[:, None])


def node(name, parents, table):
    return {"name": name, "states": list(range(np.shape(table)[-1])), "parents": parents, "table": table}


def linked_causes(n_causes):
    """Each pair of causes has a known effect, so summing out one cause takes a table over all the others."""
    random, causes = np.random.default_rng(0), ["outcome", *(f"cause{i}" for i in range(n_causes))]
    nodes = [node(cause, [], [0.5, 0.5]) for cause in causes]
    nodes += [node(f"{a}+{b}", [a, b], random.dirichlet([9, 9], (2, 2))) for a, b in itertools.combinations(causes, 2)]
    network = Network.from_dict({"target": "outcome", "nodes": nodes})
    return network, pd.DataFrame({name: [1, 1 if "+" in name else None] for name in network.names[:-1]})


@pytest.mark.parametrize("seed", range(8))
def test_risks_are_pgmpys_whatever_is_missing(sample, seed):
    X, y = sample(seed, n_features=3 + 3 * seed)
    network, rows = learn(X, y), with_gaps(X[:25])
    inference = VariableElimination(network.to_pgmpy())

    expected = [inference.query(["outcome"], row.dropna().to_dict()).values for _, row in rows.iterrows()]

    np.testing.assert_allclose(network.predict_proba(rows), expected, rtol=1e-10)


def test_a_rows_risk_does_not_depend_on_the_other_rows(sample):
    X, y = sample(n_features=20)
    network, rows = learn(X, y), with_gaps(X[:40])

    alone = np.vstack([network.predict_proba(rows[i : i + 1]) for i in range(len(rows))])

    assert np.array_equal(network.predict_proba(rows), alone)


def test_an_unseen_state_counts_as_missing(ward):
    risks = learn(*ward).predict_proba(pd.DataFrame({"sepsis": [7, "unknown", None]}))

    np.testing.assert_allclose(risks, 0.5)


def test_no_rows_give_no_risks(ward):
    assert learn(*ward).predict_proba(ward[0][:0]).shape == (0, 2)


def test_a_thousand_rare_findings_do_not_underflow():
    nodes = [node("outcome", [], [0.5, 0.5]), node("frail", ["outcome"], [[0.9, 0.1], [0.2, 0.8]])]
    nodes += [node(f"finding{i}", ["frail"], [[0.999, 0.001], [0.99, 0.01]]) for i in range(1000)]
    network = Network.from_dict({"target": "outcome", "nodes": nodes})

    risks = network.predict_proba(pd.DataFrame({name: [None if name == "frail" else 1] for name in network.names}))

    np.testing.assert_allclose(risks, [[1 / 9, 8 / 9]])


def test_a_row_that_needs_large_tables_is_still_exact():
    network, rows = linked_causes(16)
    causes = [name for name in network.names if "+" not in name]
    worlds = dict(zip(causes, np.indices([2] * len(causes)).reshape(len(causes), -1), strict=True))
    joint = np.ones(2 ** len(causes))
    for a, b in filter(None, network.parents.values()):
        joint *= network.tables[f"{a}+{b}"][worlds[a], worlds[b], 1]

    assert network.predict_proba(rows)[1, 1] == pytest.approx(joint[worlds["outcome"] == 1].sum() / joint.sum())


def test_a_row_past_the_limit_is_refused_by_its_number():
    network, rows = linked_causes(35)

    with pytest.raises(InputError, match="Row 2 lacks"):
        network.predict_proba(rows)


def test_an_absent_column_is_refused_not_taken_as_missing(ward):
    with pytest.raises(InputError, match="sepsis"):
        learn(*ward).predict_proba(pd.DataFrame({"Sepsis": [1]}))


def test_rows_encoded_for_another_network_are_refused(ward, sample):
    X, y = sample()

    with pytest.raises(InputError, match="not encoded for this network"):
        learn(*ward).predict_encoded(learn(X, y).encode(X))
