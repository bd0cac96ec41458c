"""How common a model's variables were among the rows that it learned from."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from wardrisk.features.variables import quantile_edges
from wardrisk.training.rows import Rows
from wardrisk.training.summary import Reference

REFERENCE_SHARE = 0.25  # the latest stays have the fullest history, as new ones will
REFERENCE_STAYS = 3000  # unless that would leave fewer than this


def patients_by_level(indicators: csr_array, patient_ids: pd.Series) -> list[int]:
    patients, labels = pd.factorize(patient_ids)
    membership = csr_array((np.ones(len(patients)), (patients, np.arange(len(patients)))), (len(labels), len(patients)))
    return np.bincount((membership @ indicators).indices, minlength=indicators.shape[1]).tolist()


def reference_of(rows: Rows, indicators: csr_array, risk: np.ndarray, threshold: float) -> Reference:
    firsts = np.unique(rows.first_of_stay)
    by_time = firsts[np.argsort(rows.cohort.index_time.to_numpy()[firsts], kind="stable")]
    latest = by_time[-max(REFERENCE_STAYS, round(REFERENCE_SHARE * len(firsts))) :]
    levels = np.bincount(indicators[latest].indices, minlength=indicators.shape[1])
    edges = list(quantile_edges(risk[latest], bins=10))
    histogram, alerts = risk_histogram(edges, risk[latest]), int((risk[latest] >= threshold).sum())
    return Reference(len(latest), levels.tolist(), edges, histogram.tolist(), alerts)


def risk_histogram(edges: list[float], risk: np.ndarray) -> np.ndarray:
    return np.bincount(np.searchsorted(edges, risk, side="right"), minlength=len(edges) + 1)
