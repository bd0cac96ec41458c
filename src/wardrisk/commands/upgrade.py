"""Upgrade a workspace that release 0.1.0 made. Any command does so first, and a second command waits for it."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from wardrisk.commands.overrides import VERBATIM, bare, parsed
from wardrisk.errors import InputError
from wardrisk.pipeline.params import PARAMS, SavedStudy, leaves, read_inherited, read_params, save_studies, saved_study
from wardrisk.pipeline.workspace import workspace_lock
from wardrisk.terminal import console

CURRENT_FORMAT = b"workspace_format"  # dvc.yaml names it from release 0.2.0 on


def upgrade_workspace() -> None:
    if not _has_old_files() and not _has_old_params():
        return
    from wardrisk.pipeline import upgrade_files

    with workspace_lock("upgrade", wait=-1):
        has_old_files = _has_old_files()  # a clone has had its files from git, and only params.yaml is left
        if has_old_files:
            upgrade_files.upgrade_conf()
        if _has_old_params():
            upgrade_files.keep_meaning_of_own_files()
            _upgrade_params()
        if has_old_files:
            upgrade_files.upgrade_pipeline()
            console.print("This workspace was upgraded to the installed wardrisk. Your settings and edits were kept.")


def _has_old_files() -> bool:
    return CURRENT_FORMAT not in Path("dvc.yaml").read_bytes()


def _has_old_params() -> bool:
    with suppress(InputError):  # scoring does not need params.yaml, so a mistake in it is left for training to report
        has_override = re.search(rb"^[^#\n]*=", PARAMS.read_bytes(), re.MULTILINE)  # quicker than parsing it
        return bool(has_override) and any(isinstance(entry, list) for entry in read_params()["studies"].values())
    return False


def _upgrade_params() -> None:
    from wardrisk.commands.jobs import as_overrides, composed_job

    studies, inherited = {}, read_inherited()
    for name, entry in read_params()["studies"].items():
        if not isinstance(entry, list):
            studies[name] = saved_study(name, entry, inherited.get(name))
            continue
        studies[name] = _from_override_lines(name, [str(line).strip() for line in entry])
        with suppress(InputError):  # a study that is broken must not stop the others, or the ward's list
            studies[name] = composed_job(name, as_overrides(studies[name])).saved
    save_studies(studies)


def _from_override_lines(name: str, lines: list[str]) -> SavedStudy:
    from wardrisk.pipeline.upgrade_files import PAPER_MODELS, PAPER_STUDY, released_model_file

    overrides = parsed(lines)
    saved = SavedStudy({"study": name} | {key: overrides.pop(key) for key in ("study", "source") if key in overrides})
    renamed = PAPER_MODELS if _is_built_on(saved.choices["study"], PAPER_STUDY) else {}
    for key, text in overrides.items():
        path, value = bare(key).split("."), _value_of(key, text)
        if path == ["study", "models"] and isinstance(value, list):
            value = [renamed.get(model, model) for model in value]
        elif path[0] == "models" and len(path) > 1:
            if path[1] in renamed:
                path[1] = renamed[path[1]]
            elif not _suits_the_new_recipe(path) and (file := released_model_file(path[1])) != path[1]:
                saved.choices[f"model@models.{path[1]}"] = file
        saved.values |= leaves({path[-1]: value}, tuple(path[:-1]))
    return saved


def _value_of(key: str, text: str) -> Any:
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.errors import HydraException

    if VERBATIM.fullmatch(key):
        return None if text == "null" else text
    try:
        override = OverridesParser.create().parse_override(f"key={text}")
    except HydraException:
        return text
    return text if override.is_sweep_override() else override.value()


def _is_built_on(study: str, ancestor: str) -> bool:
    path = Path("conf/study", f"{study}.yaml")
    return study == ancestor or (
        path.exists() and bool(re.search(rf"\b{ancestor}\b", path.read_text(errors="replace")))
    )


def _suits_the_new_recipe(path: list[str]) -> bool:
    """Whether an override still has the same meaning, now that the model's file has been redesigned."""
    from ruamel.yaml import YAMLError

    from wardrisk.pipeline.upgrade_files import REDESIGNED, released_files, values_of

    file, part = f"conf/model/{path[1]}.yaml", path[2:3]
    if path[1] not in REDESIGNED or part in (["title"], ["features"], ["calibrate"], ["carry_forward"]):
        return True
    with suppress(OSError, YAMLError, KeyError, TypeError):
        old, new = (values_of(text) for text in (released_files()[file], Path(file).read_text()))
        is_same_class = old["estimator"]["_target_"] == new["estimator"]["_target_"]
        ranges = new["tune"] if isinstance(new["tune"], list) else [new["tune"] or {}]
        is_tuned = path[-1] in [found.get("parameter") for found in ranges]  # tuning would overrule it
        return part == ["estimator"] and is_same_class and not is_tuned
    return False
