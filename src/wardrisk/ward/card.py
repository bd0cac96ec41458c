"""A model card: what a model is for, what it learned from, how it did, and where it should not be trusted."""

import re

from wardrisk.cohort.outcomes import outcome_of
from wardrisk.evaluation.masking import MASKING_RULE, count
from wardrisk.report.formats import MODEL_LABELLED, short_percent
from wardrisk.ward.stored import ModelMetadata

MEASURES = {
    "auroc": "AUROC",
    "auprc": "AUPRC",
    "brier": "Brier score",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "alert_rate": "Share of stays alerted",
}
DAILY = (
    "AUROC compares predictions made on the same day of stay. Sensitivity is the share of cases that were alerted "
    "within the horizon before their outcome."
)


def model_card(metadata: ModelMetadata) -> str:
    study, fit, metrics = metadata.study, metadata.fit, metadata.metrics
    limits = [
        metadata.synthetic and "It learned from SYNTHETIC data, and refuses any other.",
        study.unusable_because and f"It must not score patients: {study.unusable_because}.",
        study.caveat,
        metadata.recalibrated,
        *metadata.features.notices,
        "It was validated on one source's records. Validate it again before use elsewhere.",
        "Its variables are associated with the outcome, and are not shown to cause it.",
        MODEL_LABELLED,
        MASKING_RULE,
    ]
    flagged = "the recalibration rows" if metadata.recalibrated else "out-of-fold training predictions"
    by_share = f"It was set to flag {short_percent(study.alert_rate)} of {flagged}."
    basis = metadata.chosen_threshold.in_words if metadata.chosen_threshold else by_share
    lines = [
        f"# {_text(study.title)}: {_text(metadata.name)}",
        f"{_text(fit.title)}, with {fit.variables:,} variables.",
        "## Population",
        f"It gives the risk of {_text(outcome_of(study).in_words)} for patients aged {study.min_age:g} or over, as of "
        f"{study.index_in_words}. "
        f"It learned from {count(metadata.training.stays)} stays with {count(metadata.training.cases)} cases, "
        f"from the {metadata.source} source. {metadata.split.in_words}",
        "## Threshold",
        f"A risk of {short_percent(fit.threshold)} or more is high. {basis}",
        "## Performance on validation stays",
        _performance(metrics),
        *[DAILY] * study.daily,
        "## Data versions",
        "\n".join(
            f"- {name}: `{value}`" for name, value in (metadata.hashes | {"code": metadata.code_version}).items()
        ),
        "## Limits",
        "\n".join(f"- {_text(limit)}" for limit in limits if limit),
    ]
    return "\n\n".join(lines) + "\n"


def _performance(metrics: dict[str, float]) -> str:
    """Align the table with spaces, because MLflow's registry draws a Markdown table without padding or lines."""
    rows = [("Measure", "Value", "95% interval")]
    for key, label in MEASURES.items():
        low, high = metrics.get(f"{key}_low"), metrics.get(f"{key}_high")
        value = f"{metrics[key]:.3f}" if key in metrics else "–"
        rows.append((label, value, "" if low is None else f"{low:.3f} to {high:.3f}"))
    return "\n".join(["```", *(f"{label:<24}{value:>6}   {ends}".rstrip() for label, value, ends in rows), "```"])


def _text(words: str) -> str:
    """Keep a user's words from being read as Markdown or HTML."""
    return re.sub(r"([\\`*\[\]<>|])", r"\\\1", words)
