"""The feature groups that a study can list. Each is a subclass of `FeatureGroup` in a module of this folder."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib import import_module
from pkgutil import iter_modules

from wardrisk.errors import InputError
from wardrisk.features.group import FeatureGroup
from wardrisk.settings.study import Study


@cache
def all_groups() -> dict[str, FeatureGroup]:
    """Return every feature group, by its id."""
    modules = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
    classes = [value for module in modules for value in vars(module).values() if isinstance(value, type)]
    return {group.id: group() for group in classes if issubclass(group, FeatureGroup) and "id" in vars(group)}


def groups_of(study: Study) -> list[FeatureGroup]:
    """Return a study's feature groups, after checking that the study may use them."""
    if unknown := set(study.features) - set(all_groups()):
        raise InputError(f"study.features holds {min(unknown)!r}. Choose from: {', '.join(sorted(all_groups()))}.")
    groups = [group for group in all_groups().values() if group.id in study.features]
    for group in groups:
        if twins := [other.id for other in groups if other is not group and other.names == group.names]:
            raise InputError(f"study.features holds both {group.id} and {twins[0]}. Keep one of them.")
        if group.retrospective and not study.retrospective:
            raise InputError(
                f"The feature group {group.id} is not known at the index time. "
                "Remove it from study.features, or set study.retrospective=true."
            )
        group.check_study(study)
    return groups


def group_of(name: str, among: Sequence[FeatureGroup] | None = None) -> FeatureGroup | None:
    """Return the group that could give a feature of this name, if there is one.

    >>> group_of("lab:bun:high").id, group_of("lab:BUN:high"), group_of("age")
    ('labs', None, None)
    """
    groups = all_groups().values() if among is None else among
    return next((group for group in groups if re.fullmatch(group.names, name)), None)


@lru_cache(maxsize=2**16)
def is_number(name: str) -> bool:
    """Whether a feature is a number, which is missing when absent. Any other is an indicator, which is then 0."""
    return bool(_names_of_numbers().fullmatch(name))


def describe(name: str) -> str:
    """Return a feature's name in words. The result is plain text, which a page must still escape.

    >>> describe("previous_diagnosis:428")
    'Heart failure (428) in the last stay'
    >>> describe("lab:wbc:high"), describe("lab_value:creatinine [mg/dL]:highest")
    ('High WBC', 'Creatinine (mg/dL), highest')
    """
    group = group_of(name)
    return sentence_case(group.describe(name) if group else name.replace("_", " "))


def sentence_case(words: str) -> str:
    """Begin with a capital, unless the first word is spelt like pH."""
    return words if words[1:2].isupper() else words[:1].upper() + words[1:]


@cache
def _names_of_numbers() -> re.Pattern:
    return re.compile("|".join(f"(?:{group.numbers})" for group in all_groups().values() if group.numbers))
