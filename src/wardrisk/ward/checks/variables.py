"""Compare the features of today's patients with those that a model learned from."""

from collections import Counter

import numpy as np
from scipy.special import bdtr, bdtrc

from wardrisk.evaluation.masking import FEW
from wardrisk.features.variables import States
from wardrisk.training.reference import rows_by_group
from wardrisk.training.rows import Rows
from wardrisk.ward.checks.fault import BEYOND_CHANCE
from wardrisk.ward.stored import StoredModel

LEAST_SHARE = 0.3  # of the patients who usually have any variable of a group
NEW_NAME_CHANCE = 0.001
NAMED = {
    "medication": "drug names",
    "lab": "lab results",
    "procedure": "procedure codes",
    "previous_diagnosis": "diagnoses",
}


def lost_groups(stored: StoredModel, rows: Rows) -> list[str]:
    """Find each group of variables that matters and that few patients now have, as when all its names have changed."""
    reference, patients = stored.facts.reference, len(rows.cohort)
    today, lost = rows_by_group(States.of(rows.features, stored.model.variables)), []
    for prefix, stays in reference.groups.items():
        usual = min(stays / reference.stays, 0.99)
        if today[prefix] < LEAST_SHARE * usual * patients and bdtr(today[prefix], patients, usual) < BEYOND_CHANCE:
            lost.append(
                f"Only {today[prefix] / patients:.0%} of patients have any `{prefix}` variable that the model knows, "
                f"against {usual:.0%} in training. A column may be empty, or names may have changed"
            )
    return lost


def new_names(stored: StoredModel, rows: Rows) -> dict[str, int]:
    """Count the names of each kind that the model does not know, and that are too common to have been merely rare.

    A model keeps nothing about a name that it saw in few patients, so an unknown name may be an old and rare one.
    """
    known, features = set(stored.facts.reference.names), rows.features
    patients = np.bincount(features.values.indices, minlength=len(features.names))
    # Patients who are in a bed on a given day have stayed longer than most, and so have more of everything.
    rare_share = min(3 * FEW / stored.facts.training.stays, 1)
    is_common = bdtrc(patients - 1, len(rows.cohort), rare_share) < NEW_NAME_CHANCE / max(len(patients), 1) ** 0.5
    names = [name for name, common in zip(features.names, is_common, strict=True) if common]
    kinds = Counter(NAMED.get(name.partition(":")[0]) for name in names if name not in known)
    return {kind: kinds[kind] for kind in NAMED.values() if kinds[kind] and known}
