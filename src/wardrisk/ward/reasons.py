"""Why a patient's risk is what it is, in words."""

import numpy as np

from wardrisk.features.matrix import FeatureMatrix
from wardrisk.training.risk_model import RiskModel
from wardrisk.vocabulary.words import describe

MOST = 3
LEAST_EFFECT = 0.01  # on the log odds: about 1% of the risk


def reasons(model: RiskModel, features: FeatureMatrix) -> list[list[str]]:
    """For each row, the few variables that raise its risk most, strongest first."""
    effects = model.effects(features)
    found = []
    for row in range(features.shape[0]):
        entries = slice(*effects.indptr[row : row + 2])
        columns, sizes, values = effects.indices[entries], effects.data[entries], features.row(row)
        chosen: list[str] = []
        phrases = []
        for entry in np.argsort(-sizes, kind="stable"):
            variable = model.variables[columns[entry]]
            if sizes[entry] < LEAST_EFFECT or len(chosen) == MOST:
                break
            if not any(_same_thing(variable.name, other) for other in chosen):
                chosen.append(variable.name)
                value = "" if variable.edges is None else f": {round(values[variable.name], 1):g}"
                phrases.append(describe(variable.name) + value)
        found.append(phrases)
    return found


def _same_thing(one: str, other: str) -> bool:
    """Whether two variables would tell a nurse the same, as a drug and its ingredient do.

    >>> _same_thing("medication:cefepime", "medication:cefepime 2 g"), _same_thing("lab:wbc:high", "lab:bun:high")
    (True, False)
    """
    if "medication:" in one:
        return f"{one} ".startswith(f"{other} ") or f"{other} ".startswith(f"{one} ")
    both = (one, other)
    return set(both) == {"age:years", "curated:age_70"} or all(
        name.startswith(("previous_stays:", "curated:day90_hospit")) for name in both
    )
