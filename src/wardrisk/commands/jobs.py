"""One run of a study: the settings that it has saved, with a command's overrides on top."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from wardrisk.commands.compose import CONF, compose_values, typed_settings
from wardrisk.commands.overrides import (
    DEFAULT_STUDY,
    VERBATIM,
    Overrides,
    as_override,
    bare,
    is_choice,
    lies_under,
    study_name,
)
from wardrisk.errors import InputError
from wardrisk.pipeline.params import Key, SavedStudy, leaves, nested, saved_studies
from wardrisk.settings.settings import Settings


@dataclass(frozen=True)
class Job:
    settings: Settings
    saved: SavedStudy  # as params.yaml is to hold it

    @property
    def name(self) -> str:
        return self.settings.study.name

    @property
    def words(self) -> list[str]:
        """The overrides that would give these settings in a new workspace."""
        overrides = as_overrides(self.saved).items()
        return [key if key.startswith("~") else f"{key.removeprefix('++')}={value}" for key, value in overrides]


def job_for(given: Overrides, reset: bool = False) -> Job:
    return composed_job(*effective_overrides(given, reset))


def composed_job(name: str, overrides: Overrides, conf: Path = CONF) -> Job:
    values = compose_values(name, overrides, conf)
    settings = typed_settings(values, conf)
    if "path" in values["source"]:  # as the settings keep it, which for a database is without the password
        values["source"]["path"] = getattr(settings.source, "path", None)

    typed = [bare(key) for key in overrides if not is_choice(key) and not key.startswith("~")]
    models = {*settings.study.models, *(key.split(".")[1] for key in typed if key.startswith("models."))}
    shown = {
        key: value
        for key, value in leaves(values).items()
        if key != ("study", "name") and (key[0] != "models" or key[1] in models)
    }

    def is_typed(key: str) -> bool:
        return any(lies_under(key, other) or lies_under(other, key) for other in typed)

    saved = SavedStudy(
        choices={
            re.sub(r"^\++(?=model@models\.)", "", key): option  # a model is loaded whether or not it has the +
            for key, option in overrides.items()
            if is_choice(key)
        },
        values=shown,
        inherited={key: value for key, value in shown.items() if not is_typed(".".join(key))},
        removed=[bare(key) for key in overrides if key.startswith("~") and not is_choice(key)],
    )
    return Job(settings, saved)


def effective_overrides(given: Overrides, reset: bool = False) -> tuple[str, Overrides]:
    """Return the study's name, and its saved overrides with the given ones on top.

    A new `study.name` starts with the overrides of the study that it varies. Later commands name it directly, as in
    `study=cdiff_72h`. Naming another source drops the old source's settings. `~key` forgets a saved override or, if
    there is none, deletes the key as in Hydra.
    """
    name, studies = study_name(given), saved_studies()
    parent = given.get("study", name if name in studies else DEFAULT_STUDY)
    definition = studies[parent].choices["study"] if parent in studies else parent
    saved = None if reset else studies.get(name, studies.get(parent))
    overrides = as_overrides(_knowing_what_is_inherited(saved)) if saved else {}
    if given.get("source", overrides.get("source", "simulator")) != overrides.get("source", "simulator"):
        overrides = {key: value for key, value in overrides.items() if not lies_under(key, "source")}

    typed = {}
    for key, value in given.items():
        if key in ("study", "study.name"):
            continue
        replaced = [old for old in overrides if _replaces(key, value, old)]
        forgets = key.startswith("~") and any(bare(old) == bare(key) and old != key for old in replaced)
        was_added = key == bare(key) and f"++{key}" in replaced
        overrides = {old: overrides[old] for old in overrides if old not in replaced}
        if not forgets:
            typed[f"++{key}" if was_added else key] = value
    return name, {"study": definition} | overrides | typed | {"study": definition}


def _replaces(key: str, value: str, saved_key: str) -> bool:
    if is_choice(key) or is_choice(saved_key):
        return bare(key) == bare(saved_key)
    if saved_key.startswith("~") and lies_under(key, saved_key):
        return True
    return lies_under(saved_key, key) and not value.startswith("{")  # Hydra merges a mapping into what is there


def as_overrides(saved: SavedStudy) -> Overrides:
    """Write the choices that a study has saved as overrides for Hydra."""
    overrides = saved.choices | {f"~{key}": "" for key in saved.removed}
    unusual: dict[Key, Any] = {}
    for key, value in saved.chosen.items():
        dotted = ".".join(key)
        if not all(re.fullmatch(r"[\w-]+", name) for name in key[1:]):  # such as `age:years`, which cannot be a key
            unusual[key] = value
        elif VERBATIM.fullmatch(dotted):
            overrides[dotted] = "null" if value is None else str(value)
        else:
            overrides[f"++{dotted}"] = as_override(value)
    for key in unusual:
        depth = next(depth for depth, name in enumerate(key) if depth and not re.fullmatch(r"[\w-]+", name))
        siblings = {other[depth:]: value for other, value in unusual.items() if other[:depth] == key[:depth]}
        overrides[f"++{'.'.join(key[:depth])}"] = as_override(nested(siblings))
    return overrides


def _knowing_what_is_inherited(saved: SavedStudy) -> SavedStudy:
    """Where params.lock is missing, take the values that conf/ gives today as having come from there."""
    if saved.inherited is None:
        path = {key: value for key, value in as_overrides(saved).items() if key == "source.path"}
        with suppress(InputError):
            inherited = leaves(compose_values(saved.choices["study"], saved.choices | path))
            return replace(saved, inherited={key: inherited[key] for key in inherited if ".".join(key) not in path})
    return saved
