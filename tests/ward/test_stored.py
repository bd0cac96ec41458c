import json
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from tests.hospital import EVERY_KIND
from tests.report.reading import breaks_the_rule, whole_numbers
from wardrisk.errors import Refused
from wardrisk.features.group import Query
from wardrisk.features.groups.braden import Braden
from wardrisk.features.long_form import read_features
from wardrisk.features.matrix import FeatureMatrix
from wardrisk.files import read_json, write_json
from wardrisk.training.reference import common_names
from wardrisk.training.risk_model import RiskModel
from wardrisk.training.rows import Rows
from wardrisk.ward.recalibration import recalibrated
from wardrisk.ward.stored import StoredModel


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).parents[1] / "upgrade" / "released.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return next(folder.rglob("dvc.yaml")).parent


def test_every_model_of_format_1_gives_its_old_risks_even_after_being_stored_again(released, tmp_path):
    folders = sorted(path.parent for path in (released / "mlruns").rglob("facts.json"))
    for number, folder in enumerate(folders):
        StoredModel.read(folder).write(tmp_path / str(number))
        stored = StoredModel.read(tmp_path / str(number))
        data = released / "data" / stored.facts.study.name
        rows = pd.read_parquet(data / "predictions.parquet", filters=[("model", "==", stored.facts.name)])
        features = read_features(data / "features.parquet", rows)

        np.testing.assert_allclose(stored.model.risk(features), rows.risk, rtol=1e-12)
        np.testing.assert_allclose(
            stored.model.typical_log_odds + stored.model.parts(features).sum(1), logit(rows.risk)
        )
        assert stored.groups
        assert "retraining is advised" in stored.advice[0]
    assert len(folders) >= 4


def released_model(released, study, name):
    models = (StoredModel.read(path.parent) for path in (released / "mlruns/artifacts" / study).rglob("facts.json"))
    return next(stored for stored in models if stored.facts.name == name)


@pytest.mark.parametrize("name", ["logistic", "network"])
def test_a_recalibration_of_format_1_stores_no_rare_name_or_exact_count(name, released, tmp_path):
    old = released_model(released, "pressure_ulcer", name)
    data = released / "data/pressure_ulcer"
    cohort = pd.read_parquet(data / "cohort.parquet")
    rows = Rows(cohort, read_features(data / "features.parquet", cohort))
    if name == "network":  # it has no rare variable of its own
        old.facts.fit.rare_variables.append("procedure:icd9:966")
        names = ["gone" if found == "procedure:icd9:966" else found for found in rows.features.names]
        rows = Rows(cohort, FeatureMatrix(rows.features.values, names))
    rare = set(old.facts.fit.rare_variables) - set(common_names(rows))

    recalibrated(old, rows, old.facts).write(tmp_path)

    new, text = StoredModel.read(tmp_path), "".join(path.read_text() for path in tmp_path.glob("*.json"))
    assert rare
    assert [found for found in rare if f'"{found}"' in text] == []
    assert [n for _, n in whole_numbers(read_json(tmp_path / "facts.json")) if breaks_the_rule(n)] == []
    without_them = FeatureMatrix(
        rows.features.values, ["" if found in rare else found for found in rows.features.names]
    )
    expected = replace(old.model, calibration=new.model.calibration).risk(without_them)
    np.testing.assert_allclose(new.model.risk(rows.features), expected)
    assert new.groups


def test_a_network_stored_with_exponents_in_its_labels_still_finds_its_bins(tmp_path):
    nodes = [
        {"name": "age:years", "states": ["under 1.23e+03", "1.23e+03 or more"], "parents": [], "table": [0.5, 0.5]},
        {"name": "outcome", "states": [0, 1], "parents": ["age:years"], "table": [[0.9, 0.1], [0.3, 0.7]]},
    ]
    content = {"format_version": 1, "threshold": 0.5, "calibration": [0, 1]}
    content |= {
        "variables": [{"name": "age:years", "edges": [1230]}],
        "networks": [{"target": "outcome", "nodes": nodes}],
    }
    write_json(tmp_path / "model.json", content)

    risk = RiskModel.read(tmp_path / "model.json").risk(
        FeatureMatrix.from_rows([{"age:years": 5}, {"age:years": 2000}])
    )

    np.testing.assert_allclose(risk, [0.1, 0.7])


@pytest.mark.parametrize(("study", "model"), [(("cdiff",), "emr_all"), (EVERY_KIND, "gradient_boosting")])
def test_a_stored_model_holds_no_name_or_count_of_ten_patients_or_fewer(study, model, stored, trained, tmp_path):
    outputs, _ = trained(*study)
    training = pd.read_parquet(outputs.cohort).merge(pd.read_parquet(outputs.split).query("part == 'train'"))
    patients = pd.read_parquet(outputs.features).merge(training).groupby("feature").patient_id.nunique()

    stored(study[0], model, *study[1:]).write(tmp_path)

    text = "".join(path.read_text() for path in tmp_path.glob("*.json"))
    metadata = json.loads((tmp_path / "facts.json").read_text())
    reference = metadata["training"]["models"][model]["reference"]
    counts = [*reference["levels"], *reference["risk_counts"], *reference["groups"].values(), reference["alerts"]]
    counts += [reference["stays"], metadata["training"]["stays"], metadata["training"]["cases"]]
    assert (patients <= 10).sum() > 20
    assert [name for name in patients.index[patients <= 10] if f'"{name}"' in text] == []
    assert [count for count in counts if count and (count <= 12 or count % 5)] == []


@pytest.fixture
def braden(stored):
    return replace(stored(EVERY_KIND[0], "braden", EVERY_KIND[1]))


def test_rewording_a_group_changes_nothing(braden, monkeypatch):
    monkeypatch.setattr(Braden, "title", "the newest Braden scores")

    assert ([group.id for group in braden.groups], braden.advice) == (["braden"], [])


def test_a_model_that_needs_another_version_of_a_group_is_told_to_retrain(braden, monkeypatch):
    monkeypatch.setattr(Braden, "version", 2)

    with pytest.raises(Refused, match=r"version 1 of the feature group braden.*wardrisk run study=pressure_ulcer"):
        braden.groups  # noqa: B018


@pytest.mark.parametrize("change", [{"version": 2, "oldest_version": 1}, {"queries": (Query("SELECT 1"),)}])
def test_a_correction_or_a_change_without_a_version_brings_advice(change, braden, monkeypatch):
    for key, value in change.items():
        monkeypatch.setattr(Braden, key, value)

    assert "The feature group braden has changed" in braden.advice[0]
