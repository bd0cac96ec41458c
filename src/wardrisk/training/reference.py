"""How common a model's variables were among the rows that it learned from."""

from zlib import crc32

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from wardrisk.evaluation.masking import FEW, few
from wardrisk.features.matrix import FeatureMatrix
from wardrisk.features.variables import States, quantile_edges
from wardrisk.training.risk_model import RiskModel
from wardrisk.training.rows import Rows
from wardrisk.training.summary import Reference

REFERENCE_SHARE = 0.25  # the latest stays have the fullest history, as new ones will
REFERENCE_STAYS = 3000  # unless that would leave fewer than this
MATTERS = 0.1  # a group of variables matters if losing it would move risks by this share


def patients_by_level(states: States, patient_ids: pd.Series) -> list[int]:
    patients, labels = pd.factorize(patient_ids)
    membership = csr_array((np.ones(len(patients)), (patients, np.arange(len(patients)))), (len(labels), len(patients)))
    indicators = states.indicators()
    counts = np.bincount((membership @ indicators).indices, minlength=indicators.shape[1])
    return np.where(few(counts), FEW, counts).tolist()


def reference_of(rows: Rows, model: RiskModel) -> Reference:
    firsts = np.unique(rows.first_of_stay)
    by_time = firsts[np.argsort(rows.cohort.index_time.to_numpy()[firsts], kind="stable")]
    features = rows.features[by_time[-max(REFERENCE_STAYS, round(REFERENCE_SHARE * len(firsts))) :]]
    states, risk = States.of(features, model.variables), model.risk(features)
    groups = {
        group: stays
        for group, stays in rows_by_group(states).items()
        if np.abs(model.risk(_without(features, group)) - risk).sum() > MATTERS * risk.sum()
    }
    edges = list(quantile_edges(risk, bins=10))
    histogram, alerts = risk_histogram(edges, risk).tolist(), int((risk >= model.threshold).sum())
    seen = sorted(map(checksum, rows.features.present_names()))
    return Reference(len(risk), rows_by_level(states).tolist(), groups, edges, histogram, alerts, seen)


def checksum(name: str) -> int:
    return crc32(name.encode())


def _without(features: FeatureMatrix, group: str) -> FeatureMatrix:
    """A model reads no feature whose name it does not know."""
    return FeatureMatrix(features.values, ["" if name.startswith(f"{group}:") else name for name in features.names])


def rows_by_level(states: States) -> np.ndarray:
    indicators = states.indicators()
    return np.bincount(indicators.indices, minlength=indicators.shape[1])


def rows_by_group(states: States) -> dict[str, int]:
    """Count the rows that have any variable of each group. A name's group is what comes before its colon."""
    codes, groups = pd.factorize(pd.Series([variable.name.split(":")[0] for variable in states.variables]))
    has = np.zeros((states.shape[0], len(groups)), dtype=bool)
    has[np.repeat(np.arange(len(has)), np.diff(states.levels.indptr)), codes[states.levels.indices]] = True
    return dict(zip(groups, has.sum(axis=0).tolist(), strict=True))


def risk_histogram(edges: list[float], risk: np.ndarray) -> np.ndarray:
    return np.bincount(np.searchsorted(edges, risk, side="right"), minlength=len(edges) + 1)
