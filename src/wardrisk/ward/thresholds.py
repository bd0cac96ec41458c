"""A stored model with another threshold. Its risks do not change, so nothing is retrained."""

from dataclasses import replace

import pandas as pd

from wardrisk.errors import InputError
from wardrisk.features.matrix import KEY
from wardrisk.outputs import Outputs
from wardrisk.training.rows import read_cohort
from wardrisk.training.validation import Validation
from wardrisk.ward.stored import ChosenThreshold, ModelMetadata, StoredModel

# How the names of the metrics that depend on the threshold begin.
AT_A_THRESHOLD = ("sensitivity", "specificity", "ppv", "npv", "alert_rate", "number_needed_to_alert", "row_")


def threshold_for_workload(facts: ModelMetadata, alerts_a_day: float) -> float:
    """Return the risk that so many predictions a day reached, among the out-of-fold predictions of training."""
    rows_a_day = facts.training.rows_a_day
    if not rows_a_day:
        cause = "was stored by version 0.1" if facts.calendar == "true" else "learned from records without true dates"
        raise InputError(f"This model {cause}, so its alerts a day are not known. Give a risk, as in risk=0.05.")
    if alerts_a_day >= rows_a_day:
        raise InputError(
            f"alerts_a_day is {alerts_a_day:g}, but the model scores only about {rows_a_day:,.1f} patients a day. "
            "Choose a smaller number."
        )
    return facts.fit.threshold_for(alerts_a_day / rows_a_day)


def validated_predictions(facts: ModelMetadata, outputs: Outputs, hashes: dict[str, str]) -> pd.DataFrame | None:
    """Return the model's validation rows with their `risk`, if the workspace's outputs are still the model's own."""
    files = (outputs.predictions, outputs.cohort, outputs.split)
    if facts.recalibrated or hashes != facts.hashes or not all(path.exists() for path in files):
        return None
    risks = pd.read_parquet(outputs.predictions, columns=[*KEY, "risk"], filters=[("model", "==", facts.name)])
    return read_cohort(outputs, "validation").merge(risks, on=KEY)


def with_threshold(stored: StoredModel, chosen: ChosenThreshold, predictions: pd.DataFrame | None) -> StoredModel:
    """The figures at the old threshold are dropped, and measured again if there are `predictions`."""
    facts = stored.facts
    threshold = threshold_for_workload(facts, chosen.alerts_a_day) if chosen.alerts_a_day else float(chosen.risk or 0)
    metrics = {name: value for name, value in facts.metrics.items() if not name.startswith(AT_A_THRESHOLD)}
    if predictions is not None:
        measured = Validation(predictions, seed=0).judge(predictions.risk).metrics(threshold)
        metrics |= {name: value for name, value in measured.items() if name.startswith(AT_A_THRESHOLD)}
    # Monitoring goes on counting high risks at the threshold at which training counted them.
    reference = replace(facts.reference, threshold=facts.reference.threshold or stored.model.threshold)
    training = replace(
        facts.training, models={facts.name: replace(facts.fit, threshold=threshold, reference=reference)}
    )
    facts = replace(facts, training=training, metrics=metrics | {"threshold": threshold}, chosen_threshold=chosen)
    return replace(stored, model=replace(stored.model, threshold=threshold), facts=facts)
