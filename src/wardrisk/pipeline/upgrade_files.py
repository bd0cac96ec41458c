"""Bring a workspace's copies of conf/, dvc.yaml and the Makefile up to this release, keeping the user's own edits.

Each file is merged three ways: as release 0.1.0 wrote it, as the user has it, and as this release ships it.
Merging again changes nothing, so an upgrade that was stopped is finished by starting it over.
"""

import io
import json
from collections.abc import Callable
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from wardrisk.files import read_json, write_text
from wardrisk.pipeline.workspace import TEMPLATE

ORIGINALS = Path(".wardrisk", "before-upgrade")  # where each edited file is kept as it was
# These files now hold other models. The parts of a recipe depend on one another, so an edited one is kept whole.
REDESIGNED = ("logistic", "network", "gradient_boosting")
PAPER_MODELS = {"logistic": "logistic_paper", "network": "network_paper"}  # which hold what those files held
PAPER_STUDY = "pressure_ulcer_paper"
_MISSING = object()


@cache
def released_files() -> dict[str, str]:
    """Return the text of each file that release 0.1.0 put in a workspace."""
    return read_json(Path(__file__).with_name("released_files.json"))


def upgrade_conf() -> None:
    for model, paper_model in PAPER_MODELS.items():  # an edit to the old file applied to the papers' studies too
        edited, paper = Path(f"conf/model/{model}.yaml"), Path(f"conf/model/{paper_model}.yaml")
        if not paper.exists() and _is_edited(edited):
            write_text(paper, _text_of(edited))
    for shipped in sorted((TEMPLATE / "conf").rglob("*.yaml")):
        path = shipped.relative_to(TEMPLATE)
        if not (path.parent.name == "model" and path.stem in REDESIGNED and _is_edited(path)):
            _upgrade(path, str(path))


def upgrade_pipeline() -> None:
    for path, shipped in {"Makefile": "workspace.mk", ".gitignore": ".gitignore", ".dvcignore": ".dvcignore"}.items():
        _upgrade(Path(path), shipped)
    _upgrade(Path("dvc.yaml"), "dvc.yaml")  # last, since it is what marks a workspace as upgraded


def keep_meaning_of_own_files() -> None:
    """Where the user's own files name a model that has been redesigned, name the file that holds it as it was."""
    for path in sorted(Path("conf/model").glob("*.yaml")):
        if not (TEMPLATE / path).exists():
            _rename_in_list(path, "defaults", released_model_file)
    paper = Path(f"conf/study/{PAPER_STUDY}.yaml")
    _rename_in_list(paper, "models", lambda model: PAPER_MODELS.get(model, model))


def released_model_file(model: str) -> str:
    """Name a file in conf/model/ that holds the model as this workspace had it before the upgrade."""
    if model not in REDESIGNED or _is_edited(Path(f"conf/model/{model}.yaml")):
        return model
    name = PAPER_MODELS.get(model, f"{model}_sklearn")
    if not (path := Path(f"conf/model/{name}.yaml")).exists():
        write_text(path, released_files()[f"conf/model/{model}.yaml"])
    return name


def values_of(text: str) -> Any:
    return json.loads(json.dumps(YAML(typ="safe").load(text), default=str))


def merge_values(released: Any, own: Any, shipped: Any, join_lists: bool = False) -> Any:
    """Take this release's changes wherever the user has made none. `own` is changed in place, to keep its comments.

    >>> merge_values({"a": 1, "b": 1, "c": 1}, {"a": 5, "b": 1, "c": 1}, {"a": 2, "b": 2, "d": 2})
    {'a': 5, 'b': 2, 'd': 2}
    """
    if shipped == released:
        return own
    if all(isinstance(value, dict) for value in (released, own, shipped)):
        for key in {**released, **shipped}:
            old, ours, new = (value.get(key, _MISSING) for value in (released, own, shipped))
            merged = merge_values(old, ours, new, join_lists)
            if merged is _MISSING:
                own.pop(key, None)
            else:
                own[key] = merged
        return own
    if own == released:
        return shipped
    if join_lists and all(isinstance(value, list) for value in (released, own, shipped)):
        return shipped + [item for item in own if item not in released and item not in shipped]
    return own


def merge_lines(released: str, own: str, shipped: str) -> str:
    """Apply each of this release's changes whose lines the user has left as they were."""
    old, new, text = ["\n", *released.splitlines(True)], ["\n", *shipped.splitlines(True)], f"\n\n{own}"
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        before = "\n" + (old[start - 1] if change == "insert" else "")
        replaced, replacement = before + "".join(old[start:end]), before + "".join(new[new_start:new_end])
        if change == "delete" or (change != "equal" and replacement not in text):
            text = text.replace(replaced, replacement, 1)
    return text.removeprefix("\n\n")


def _upgrade(path: Path, shipped_as: str) -> None:
    shipped, released = _text_of(TEMPLATE / shipped_as), released_files().get(shipped_as)
    if not path.exists():
        if released is None:  # otherwise the user has deleted it
            write_text(path, shipped)
        return
    own = _text_of(path)
    if released is None or own == shipped or released == shipped:
        return
    if own == released:
        write_text(path, shipped)
    elif path.suffix != ".yaml":
        _rewrite(path, merge_lines(released, own, shipped))
    else:
        with suppress(YAMLError):  # a file that is broken is left for the command that needs it to report
            merged = merge_values(values_of(released), _editor().load(own), values_of(shipped), path.name == "dvc.yaml")
            _rewrite(path, _dumped(merged))


def _rename_in_list(path: Path, key: str, rename: Callable[[str], str]) -> None:
    with suppress(YAMLError, OSError):
        values = _editor().load(_text_of(path))
        names = values.get(key) if isinstance(values, dict) else None
        if isinstance(names, list) and names != (
            renamed := [rename(name) if isinstance(name, str) else name for name in names]
        ):
            names[:] = renamed
            _rewrite(path, _dumped(values))


def _is_edited(path: Path) -> bool:
    """Whether a file's values are neither those of the first release nor those of this one."""
    try:
        own = values_of(_text_of(path))
    except (YAMLError, FileNotFoundError):
        return path.exists()
    return own not in (values_of(released_files()[str(path)]), values_of(_text_of(TEMPLATE / path)))


def _rewrite(path: Path, text: str) -> None:
    if not (ORIGINALS / path).exists():
        write_text(ORIGINALS / path, _text_of(path))
    write_text(path, text)


def _text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def _editor() -> YAML:
    editor = YAML()
    editor.preserve_quotes, editor.width = True, 120
    editor.indent(mapping=2, sequence=4, offset=2)
    return editor


def _dumped(values: Any) -> str:
    text = io.StringIO()
    _editor().dump(values, text)
    return text.getvalue()
