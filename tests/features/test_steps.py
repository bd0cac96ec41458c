import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.pipeline import make_pipeline

from wardrisk.features.curves import CurveEncoder
from wardrisk.features.forward_selection import ForwardSelection
from wardrisk.features.long_form import read_features, write_features
from wardrisk.features.matrix import FeatureMatrix
from wardrisk.features.steps import Discretizer, Encoder, MinShare, Screening
from wardrisk.features.variables import States, Variable
from wardrisk.models.logistic import L2LogisticRegression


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

    assert fitted.variables_ == [Variable("stay:day", (25, 50, 75), typical=50)]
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
    write_features(tmp_path / "features.parquet", map(FeatureMatrix.from_rows, (rows[:3], rows[3:])), keys)

    read = read_features(tmp_path / "features.parquet", keys.iloc[[3, 0, 1]])

    assert [read.row(row) for row in range(3)] == [rows[3], rows[0], rows[1]]
    long = pd.read_parquet(tmp_path / "features.parquet")
    assert list(long.dtypes.astype(str).items()) == [
        ("admission_id", "str"),
        ("index_time", "datetime64[us]"),
        ("feature", "str"),
        ("value", "float64"),
    ]


def test_what_ten_patients_or_fewer_have_is_no_variable_however_many_rows_have_it():
    patients = np.repeat(np.arange(30), 5)
    features = matrix(np.c_[patients < 10, patients < 11], ["medication:own supply of j smith", "medication:heparin"])

    assert Discretizer().fit(features, patients=patients).variables_ == [Variable("medication:heparin")]


def test_a_number_that_only_repeats_another_is_no_variable():
    rows = ({f"event:fall:{name}": n for name in ("count", "count_48h")} | {"stay:day": n + 1} for n in range(9))

    assert names_of(Discretizer().fit_transform(FeatureMatrix.from_rows(rows))) == ["event:fall:count", "stay:day"]


@pytest.mark.parametrize("seed", range(3))
def test_forward_selection_passes_over_a_second_measure_of_the_same_thing(seed):
    rng = np.random.default_rng(seed)
    strong, weak, noise = rng.random((3, 6000)) < 0.3
    y = rng.random(6000) < expit(-3 + 2 * strong + weak)
    echo = strong ^ (rng.random(6000) < 0.03)
    states = Discretizer().fit_transform(matrix(np.c_[echo, noise, strong, weak], ["echo", "noise", "strong", "weak"]))

    assert names_of(ForwardSelection(2).fit_transform(states, y)) == ["strong", "weak"]


def test_a_curve_bends_is_level_past_its_ends_and_tells_unmeasured_from_normal():
    rng, name = np.random.default_rng(0), "lab_value:sodium:latest"
    sodium = np.where(rng.random(20_000) < 0.2, np.nan, rng.normal(140, 5, 20_000))
    y = rng.random(20_000) < expit(np.where(np.isnan(sodium), -1, -3 + np.abs(sodium - 140) / 4))
    sodium[:3] = 1e300, -1e9, 0
    model = make_pipeline(Discretizer(), CurveEncoder(), L2LogisticRegression())
    model.fit(FeatureMatrix.from_rows({name: value} for value in sodium), y)

    asked = FeatureMatrix.from_rows({name: value} for value in (132, 140, 148, None, 170, 1e6))
    low, normal, high, unmeasured, extreme, impossible = model.decision_function(asked)

    assert [low, normal, high, unmeasured] == pytest.approx([-1, -3, -1, -1], abs=0.6)
    assert impossible == extreme


@pytest.mark.parametrize("seed", range(3))
def test_the_compiled_steps_agree_with_numpy_and_pandas(seed):
    rng = np.random.default_rng(seed)
    names = ["lab_value:a:latest", "lab_value:b:latest", "lab_value:constant:latest", "sex:male"]
    table = np.column_stack([rng.normal(size=300), rng.integers(-1, 3, 300), np.full(300, 7), np.ones(300)])
    table[rng.random(table.shape) < 0.3] = np.nan
    features, y = FeatureMatrix.from_rows(dict(zip(names, row, strict=True)) for row in table), rng.random(300) < 0.3
    patients = rng.integers(150, size=300)

    assert (
        features.patients_with_each(patients).tolist()
        == pd.DataFrame(table).notna().groupby(patients).any().sum().tolist()
    )

    discretizer = Discretizer().fit(features[:60])  # so that the other rows have values beyond the outer knots
    states, encoder = discretizer.transform(features), CurveEncoder().fit(discretizer.transform(features[:60]), y[:60])
    design = encoder.transform(states).toarray().reshape(300, 4, 3)
    for column, (variable, values) in enumerate(zip(states.variables, table.T, strict=True)):
        has = ~np.isnan(values)
        bins = 1 + np.searchsorted(variable.edges or (), values, "right")
        assert states.levels.toarray()[:, column].tolist() == (has * bins).tolist()
        knots, ranks = encoder.knots_.get(column, (np.ones(1), np.zeros(1)))
        lines = [np.interp(values, knots, heights) for heights in (ranks * 0 + 1, ranks.clip(max=0), ranks.clip(min=0))]
        expected = np.where(has, lines, 0).T * encoder.scales_[column]
        assert design[:, column] == pytest.approx(expected, abs=1e-12)
