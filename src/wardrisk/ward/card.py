"""A model card: what a model is for, what it learned from, how it did, and where it should not be trusted."""

import re

from wardrisk.evaluation.masking import count
from wardrisk.report.formats import short_percent
from wardrisk.ward.stored import Facts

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


def model_card(facts: Facts) -> str:
    study, fit, metrics = facts.study, facts.fit, facts.metrics
    limits = [
        facts.synthetic and "It learned from SYNTHETIC data, and refuses any other.",
        study.unusable_because and f"It must not score patients: {study.unusable_because}.",
        study.caveat,
        facts.recalibrated,
        *facts.features.notices,
        "It was validated on one source's records. Validate it again before use elsewhere.",
        "Its variables go with the outcome; they are not shown to cause it.",
        "Its drug categories and code lists are model-labelled.",
    ]
    lines = [
        f"# {_text(study.title)}: {_text(facts.name)}",
        f"{_text(fit.title)}, with {fit.variables:,} variables.",
        "## Population",
        f"Patients aged {study.min_age:g} or over, at {study.index_in_words}, with the outcome by {study.outcome.by}. "
        f"It learned from {count(facts.training.stays)} stays with {count(facts.training.cases)} cases, "
        f"from the {facts.source} source. {facts.split.in_words}",
        "## Threshold",
        f"A risk of {short_percent(fit.threshold)} or more is high. It was set to flag {short_percent(study.alert_rate)} of "
        + ("the recalibration rows." if facts.recalibrated else "out-of-fold training predictions."),
        "## Performance on validation stays",
        "| measure | value | 95% interval |\n|---|---|---|\n"
        + "\n".join(
            f"| {label} | {metrics[key]:.3f} | {metrics[f'{key}_low']:.3f} to {metrics[f'{key}_high']:.3f} |"
            for key, label in MEASURES.items()
            if f"{key}_low" in metrics
        ),
        "## Data versions",
        "\n".join(f"- {name}: `{value}`" for name, value in (facts.hashes | {"code": facts.code_version}).items()),
        "## Limits",
        "\n".join(f"- {_text(limit)}" for limit in limits if limit),
    ]
    return "\n\n".join(lines) + "\n"


def _text(words: str) -> str:
    """Keep a user's words from being read as Markdown or HTML."""
    return re.sub(r"([\\`*\[\]<>|])", r"\\\1", words)
