import json
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from tests.hospital import EVERY_KIND
from wardrisk.errors import Refused
from wardrisk.features.group import Query
from wardrisk.features.groups.braden import Braden
from wardrisk.features.long_form import read_features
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
