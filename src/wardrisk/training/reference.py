"""How common a model's variables were among the rows that it learned from."""

import numpy as np
import pandas as pd

from wardrisk.evaluation.masking import FEW, is_hidden, joined_bins, rounded
from wardrisk.features.matrix import FeatureMatrix
from wardrisk.features.variables import States, quantile_edges
from wardrisk.training.risk_model import RiskModel
from wardrisk.training.rows import Rows
from wardrisk.training.summary import ALERT_SHARES, Reference

REFERENCE_SHARE = 0.25  # the latest stays have the fullest history, as new ones will
REFERENCE_STAYS = (3_000, 20_000)  # unless that would leave fewer or more than this
MATTERS = 0.1  # a group of variables matters if losing it would move risks by this share


def latest_patients(cohort: pd.DataFrame) -> np.ndarray:
    """Return the positions of the reference's rows: the first of each of the latest stays, and one for each patient."""
    firsts = cohort.reset_index(drop=True).drop_duplicates("admission_id").sort_values("index_time", kind="stable")
    wanted = int(np.clip(REFERENCE_SHARE * len(firsts), *REFERENCE_STAYS))
    return np.sort(firsts.tail(wanted).drop_duplicates("patient_id", keep="last").index)


def common_names(rows: Rows) -> list[str]:
    """Return the names of the features that enough patients have for them to be stored."""
    patients = rows.features.patients_with_each(pd.factorize(rows.cohort.patient_id)[0])
    return [rows.features.names[column] for column in np.flatnonzero(patients > FEW).tolist()]


def reference_of(features: FeatureMatrix, model: RiskModel, names: list[str]) -> Reference:
    """Describe the rows of `latest_patients`."""
    states, risk = States.of(features, model.variables), model.risk(features)
    groups = {
        group: int(rounded(stays))
        for group, stays in rows_by_group(states).items()
        if not is_hidden(stays) and np.abs(model.risk(_without(features, group)) - risk).sum() > MATTERS * risk.sum()
    }
    deciles = quantile_edges(risk, bins=10)
    edges = [deciles[run.start - 1] for run in joined_bins(risk_histogram(list(deciles), risk))[1:]]
    return Reference(
        stays=int(rounded(len(risk))),
        levels=[_as_stored(stays) for stays in rounded(rows_by_level(states))],
        groups=groups,
        risk_edges=edges,
        risk_counts=rounded(risk_histogram(edges, risk)).astype(int).tolist(),
        alerts=_as_stored(rounded((risk >= model.threshold).sum())),
        names=names,
    )


def risk_quantiles(risk: np.ndarray) -> list[float]:
    """Return the threshold that flags each of `ALERT_SHARES`."""
    return np.quantile(risk, (1 - np.array(ALERT_SHARES)).clip(min=0)).tolist()


def _as_stored(stays: float) -> int | None:
    return None if np.isnan(stays) else int(stays)


def _without(features: FeatureMatrix, group: str) -> FeatureMatrix:
    """Hide a group's features from a model, by blanking their names."""
    return FeatureMatrix(features.values, ["" if name.startswith(f"{group}:") else name for name in features.names])


def rows_by_level(states: States) -> np.ndarray:
    indicators = states.indicators()
    return np.bincount(indicators.indices, minlength=indicators.shape[1])


def rows_by_group(states: States) -> dict[str, int]:
    """Count the rows that have any variable of each group. A name's group is what comes before its colon."""
    codes, groups = pd.factorize(pd.Series([variable.name.split(":")[0] for variable in states.variables]))
    has = np.zeros((states.shape[0], len(groups)), dtype=bool)
    has[states.row_numbers, codes[states.values.indices]] = True
    return dict(zip(groups, has.sum(axis=0).tolist(), strict=True))


def risk_histogram(edges: list[float], risk: np.ndarray) -> np.ndarray:
    return np.bincount(np.searchsorted(edges, risk, side="right"), minlength=len(edges) + 1)
