"""Settings that follow from a command's overrides, where the values in conf/ would contradict them."""

from typing import Any

from wardrisk.cohort.outcomes import outcome_kinds
from wardrisk.commands.overrides import Overrides, bare, lies_under, validated
from wardrisk.features.groups import sentence_case
from wardrisk.settings.model import VARIABLES
from wardrisk.settings.study import Outcome
from wardrisk.vocabulary.display_names import with_capitals


def stop_tuning_given_parameters(values: dict[str, Any], overrides: Overrides) -> None:
    """Tuning would overrule a parameter that the command sets, so drop its range, unless the ranges are set too."""
    given = [bare(key) for key in overrides if not key.startswith("~")]
    for name, recipe in values.get("models", {}).items():
        tune, model = recipe.get("tune"), f"models.{name}"
        if not tune or any(lies_under(key, f"{model}.tune") for key in given):
            continue
        ranges = tune if isinstance(tune, list) else [tune]
        kept = [span for span in ranges if not isinstance(span, dict) or _key_of(model, span) not in given]
        if kept != ranges:
            recipe["tune"] = kept or None


def retitle_another_outcome(values: dict[str, Any], in_file: dict[str, Any], overrides: Overrides) -> None:
    """If the overrides change which condition is predicted, replace the titles that came from the study's file."""
    study = values["study"]
    before, now = (validated(Outcome, found["outcome"], "study.outcome.") for found in (in_file, study))
    kind = outcome_kinds().get(now.by)
    if not kind or not getattr(now, kind.keys[0]) or not (condition := kind.condition(now)):
        return
    if getattr(before, kind.keys[0]) and kind.condition(before) == condition:
        return
    given = [bare(key) for key in overrides]
    if now.title == before.title and "study.outcome.title" not in given:
        study["outcome"]["title"] = sentence_case(with_capitals(condition))
    if study["title"] == in_file["title"] and "study.title" not in given:
        study["title"] = study["outcome"]["title"] or sentence_case(with_capitals(condition))


def _key_of(model: str, span: dict[str, Any]) -> str:
    parameter = span.get("parameter")
    return f"{model}.{parameter}" if parameter == VARIABLES else f"{model}.estimator.{parameter}"
