import numpy as np
import pandas as pd
import pytest
from scipy import stats

from wardrisk.features.matrix import FeatureMatrix
from wardrisk.features.steps import Discretizer, Encoder, MinShare, Screening
from wardrisk.features.variables import States, Variable


def matrix(dense, names):
    return FeatureMatrix.from_rows({name: 1 for name, has in zip(names, row, strict=True) if has} for row in dense)


def names_of(states):
    return [variable.name for variable in states.variables]


def test_an_absent_indicator_is_no_and_an_absent_measurement_is_missing():
    features = FeatureMatrix.from_rows(
        [{"age:years": 70, "sex:male": 1, "new:name": 1}, {"age:years": 0, "sex:male": 0}, {}]
    )

    states = States.of(features, [Variable("age:years", (45, 70)), Variable("sex:male")])

    assert states.frame().astype(object).fillna("?").to_numpy().tolist() == [
        ["70 or more", "yes"],
        ["under 45", "no"],
        ["?", "no"],
    ]
    assert states.indicators().toarray().tolist() == [[0, 0, 1, 1], [1, 0, 0, 0], [0, 0, 0, 0]]


def test_bins_are_the_training_rows_quantiles():
    training = FeatureMatrix.from_rows({"stay:day": day} for day in range(100))

    fitted = Discretizer(bins=4).fit(training)

    assert fitted.variables_ == [Variable("stay:day", (25, 50, 75))]
    assert Encoder().fit_transform(
        fitted.transform(FeatureMatrix.from_rows([{"stay:day": 900}]))
    ).toarray().tolist() == [[0, 0, 0, 1]]


def test_the_one_percent_filter_keeps_exactly_one_percent():
    dense = np.zeros((200, 2))
    dense[:2, 0] = dense[0, 1] = 1

    states = Discretizer().fit_transform(matrix(dense, ["lab:a:high", "lab:b:high"]))

    assert names_of(MinShare(0.01).fit_transform(states)) == ["lab:a:high"]


@pytest.mark.parametrize("seed", range(3))
def test_screening_keeps_what_the_papers_rules_keep_by_scipy(seed):
    rng = np.random.default_rng(seed)
    y = rng.random(2000) < 0.1
    names = [f"{group}:{number:02}" for group in ("diagnosis", "drug_class") for number in range(40)]
    names[-1] = "drug_class:iv fluid"
    base, lift = np.exp(rng.uniform(-6, -1.5, 80)), rng.uniform(1, 4, 80)
    base[-1], lift[-1] = 0.2, 4
    dense = rng.random((2000, 80)) < base * np.where(y[:, None], lift, 1)

    expected = []
    for name, column in zip(names[:-1], dense.T, strict=False):
        if column.sum() >= 10:
            table = pd.crosstab(column, y).to_numpy()
            chi2, p, _, counts = stats.chi2_contingency(table, correction=False)
            p = p if counts.min() >= 20 else stats.fisher_exact(table).pvalue
            expected += [name] * bool(p < 0.1 if name.startswith("drug") else chi2 > 20)

    assert names_of(Screening().fit_transform(Discretizer().fit_transform(matrix(dense, names)), y)) == expected
    assert 10 < len(expected) < 70


def test_the_long_form_reads_back_as_it_was_written_for_any_choice_of_rows(tmp_path):
    rows = [{"age:years": 0.0, "a:b": 1.0}, {}, {"a:b": 1.0, "z:'\"": 1.0}, {"age:years": 3.5}]
    keys = pd.DataFrame(
        {"admission_id": ["007", "007", "007", "8"], "index_time": pd.date_range("2024-01-01", periods=4)}
    )
    FeatureMatrix.from_rows(rows).write(tmp_path / "features.parquet", keys)

    read = FeatureMatrix.read(tmp_path / "features.parquet", keys.iloc[[3, 0, 1]])

    assert [read.row(row) for row in range(3)] == [rows[3], rows[0], rows[1]]
    long = pd.read_parquet(tmp_path / "features.parquet")
    assert list(long.dtypes.astype(str).items()) == [
        ("admission_id", "str"),
        ("index_time", "datetime64[us]"),
        ("feature", "str"),
        ("value", "float64"),
    ]


def test_what_one_patient_alone_has_is_no_variable():
    features = matrix([[1, 1], [1, 0], [0, 1]], ["medication:own supply of j smith", "medication:heparin"])

    assert Discretizer().fit(features, patients=np.array([7, 7, 8])).variables_ == [Variable("medication:heparin")]
