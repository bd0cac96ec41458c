"""A TRIPOD+AI checklist, filled in from the run."""

from importlib.metadata import version
from pathlib import Path

import yaml

from wardrisk.cohort.outcomes import outcome_of
from wardrisk.evaluation.masking import count
from wardrisk.report.blocks import Block, Table
from wardrisk.report.formats import MODEL_LABELLED, interval, listed, short_percent
from wardrisk.report.results import StudyResults


def blocks(results: StudyResults) -> list[Block]:
    answers, rows = _answers(results), []
    for part, items in yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes()).items():
        rows.append([part])
        for item in items:
            answer = (results.external and item.get("external")) or item.get("run", "")
            left = f"☐ {item['open']}" if "open" in item else ""
            rows.append([f"{item['item']}. {item['topic']}", answer.format_map(answers), left])
    note = "The topics follow TRIPOD+AI (Collins et al., BMJ 2024). A journal will ask for the official form as well."
    columns = ["Item", "From this run", "Open, for the authors"]
    return [Table("tripod_ai", "Reporting checklist", columns, rows, note, text_columns=3)]


def _answers(results: StudyResults) -> dict[str, object]:
    study, best, admitted = results.study, results.best, results.stays.admit_time
    synthetic = results.provenance.synthetic
    limits = ["The data are synthetic." * synthetic, study.caveat, *results.features.notices]
    return {
        "title": study.title,
        "kind": "external validation" if results.external else "development and validation",
        "aim": results.aim,
        "source": f"{'Synthetic' if synthetic else 'Existing'} records, from the {results.provenance.source} source.",
        "dates": f"Admissions from {admitted.min():%B %Y} to {admitted.max():%B %Y}."
        if results.true_dates
        else "Its dates are shifted or missing.",
        "min_age": f"{study.min_age:g}",
        "definition": outcome_of(study).definition + " Outcomes were then shuffled." * study.shuffle_outcomes,
        "groups": listed([group.replace("_", " ") for group in study.features]),
        "timing": "Some are known only after the index time."
        if study.retrospective
        else "Each is used only once it was known.",
        "model_labelled": MODEL_LABELLED,
        "sampling": "Where there are many non-case days, training samples them and weights them back."
        if study.daily
        else "No class is resampled.",
        "split": results.split.in_words,
        "folds": results.settings.tuning.folds,
        "models": listed([model.name for model in results.models]),
        "seed": results.settings.seed,
        "best": best.name,
        "threshold": short_percent(best.fit.threshold),
        "version": version("wardrisk"),
        "trained": f"{count(results.training.stays)} stays with {count(results.training.cases)} cases",
        "stored": f"Stored in full as data, in {best.name}.json." if best.fit.stored else "It is not stored.",
        "performance": f"AUROC {interval(best.estimates['auroc'])} for {best.name}; see Discrimination to Subgroups."
        if results.enough_cases
        else "Too few cases to show.",
        "limits": " ".join(filter(None, limits)) or "The results hold for one source's records.",
        "use": f"It must not score patients: {study.unusable_because}."
        if study.unusable_because
        else "Scoring reads the same tables, so nobody enters data for it.",
    }
