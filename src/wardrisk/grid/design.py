"""What the grid compares."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Literal

from wardrisk.errors import InputError
from wardrisk.settings.model import Recipe
from wardrisk.settings.settings import Settings

# The paper names each feature group by a letter. A prospective study knows only an earlier stay's diagnoses.
PREFIXES = {"B": ("braden:",), "M": ("drug_class:",), "D": ("diagnosis:", "previous_diagnosis:")}
GROUPS = {"B": "Braden scores", "M": "drug categories", "D": "diagnoses"}
FEATURE_SETS = ("B", "M", "D", "BD", "BMD")
FACTORS = {
    "search": ("hill_climb", "repeated_hill_climb", "tabu", "annealing"),
    "criterion": ("bdeu", "mdl"),
    "init": ("empty", "naive_bayes"),
}
WORDS = {
    "search": "search",
    "hill_climb": "hill climbing",
    "repeated_hill_climb": "repeated climbing",
    "tabu": "tabu",
    "annealing": "annealing",
    "criterion": "score",
    "bdeu": "BDeu",
    "mdl": "MDL",
    "init": "start",
    "empty": "empty",
    "naive_bayes": "naive Bayes",
}
PAPERS_CHOICE = {"search": "tabu", "criterion": "bdeu", "init": "naive_bayes"}
BRADEN_RULE, BRADEN_SCALE, LOGISTIC = "braden_at_13", "braden_total", "logistic_regression"


@dataclass(frozen=True)
class Entry:
    """One of the models that the grid compares. It is fitted and judged on every split."""

    name: str
    title: str
    role: Literal["configuration", "ess", "baseline"]
    features: str  # the letters of its feature groups, such as BD
    parameters: dict[str, Any] = field(default_factory=dict)  # the network's settings, if it is a network
    recipe: Recipe | None = None  # set for a baseline that comes from conf/model


@dataclass(frozen=True)
class GridDesign:
    entries: list[Entry]
    feature_sets: list[str]
    compared_on: str  # the feature set on which baselines and equivalent sample sizes are compared
    notices: list[str]

    def with_role(self, role: str, features: str | None = None) -> list[Entry]:
        return [entry for entry in self.entries if entry.role == role and features in (None, entry.features)]


def prefixes(features: str) -> tuple[str, ...]:
    return tuple(prefix for group in features for prefix in PREFIXES[group])


def patterns(features: str) -> list[str]:
    return [f"{prefix}*" for prefix in prefixes(features)]


def require_possible(settings: Settings) -> None:
    """Refuse settings that the grid cannot run, before any data is read."""
    if settings.study.daily:
        raise InputError(f"The grid needs one row a stay, and {settings.study.name} is daily. Choose another study.")
    for name in settings.grid.baselines:
        if name not in settings.models:
            raise InputError(f"grid.baselines holds {name!r}. Choose from: {', '.join(sorted(settings.models))}.")
        if settings.models[name].features != ["*"]:
            raise InputError(
                f"The model {name} chooses its own features, and the grid compares its baselines on the same ones. "
                "Remove it from grid.baselines."
            )


def design(settings: Settings, feature_names: Sequence[str]) -> GridDesign:
    """List the models to compare, leaving out the feature sets that the cohort lacks."""
    grid = settings.grid
    found = [group for group in GROUPS if any(name.startswith(PREFIXES[group]) for name in feature_names)]
    sets = [features for features in FEATURE_SETS if set(features) <= set(found)]
    lacking = f"This study has no {' and no '.join(GROUPS[group] for group in GROUPS if group not in found)}"
    if not sets:
        raise InputError(
            f"{lacking}, so the grid has nothing to compare. Check study.features and the source's tables."
        )
    left_out = [features for features in FEATURE_SETS if features not in sets]
    notices = [f"{lacking}, so the grid leaves out the feature sets {', '.join(left_out)}."] if left_out else []
    compared_on = next(features for features in ("BD", "B", "D", "M") if features in sets)

    shared = {"ess": grid.ess, "max_parents": grid.max_parents, "effort": grid.effort}
    entries = [
        _network("configuration", features, dict(zip(FACTORS, levels, strict=True)) | shared, "-".join(levels))
        for features, levels in product(sets, list(product(*FACTORS.values())))
    ]
    for ess in sorted(set(map(float, grid.ess_range))):
        entries.append(_network("ess", compared_on, PAPERS_CHOICE | shared | {"ess": ess}, f"ess-{ess:.15g}"))
    return GridDesign([*entries, *_baselines(settings, compared_on, feature_names)], sets, compared_on, notices)


def _network(role: Literal["configuration", "ess"], features: str, parameters: dict[str, Any], label: str) -> Entry:
    title = "{}, {}, {} start".format(*(WORDS[parameters[factor]] for factor in FACTORS))
    return Entry(f"{features}-{label}", title, role, features, parameters)


def _baselines(settings: Settings, features: str, feature_names: Sequence[str]) -> list[Entry]:
    entries = {LOGISTIC: Entry(LOGISTIC, "Logistic regression", "baseline", features)}
    if "braden:total" in feature_names:
        titles = {BRADEN_RULE: "Braden total of 13 or less", BRADEN_SCALE: "Braden total, whole scale"}
        entries = {name: Entry(name, title, "baseline", "B") for name, title in titles.items()} | entries
    for name in settings.grid.baselines:
        recipe = settings.models[name]
        entries[name] = Entry(
            name, recipe.title, "baseline", features, {}, replace(recipe, features=patterns(features))
        )
    return list(entries.values())
