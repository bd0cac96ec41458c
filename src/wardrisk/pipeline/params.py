"""Each study's settings in params.yaml, as nested values that DVC can diff and set.

params.yaml shows every setting, because `dvc exp run -S` sets only keys that exist. params.lock records which values
merely came from conf/. Those follow later edits to conf/, and any other value is the user's own choice, which stays.
"""

import io
import json
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from wardrisk.errors import InputError
from wardrisk.files import write_text

PARAMS, INHERITED = Path("params.yaml"), Path("params.lock")
HEADER = """\
# Each study's settings. Change one here, with `wardrisk run KEY=VALUE`, or `dvc exp run -S studies.NAME.KEY=VALUE`.
# A value that you have not changed follows conf/. params.lock records which those are, so commit the two together.
"""

Key = tuple[str, ...]


@dataclass
class SavedStudy:
    choices: dict[str, str]  # the files of conf/ that it is made from, such as {"study": "cdiff", "source": "omop"}
    values: dict[Key, Any] = field(default_factory=dict)
    inherited: dict[Key, Any] | None = field(default_factory=dict)  # None if params.lock does not know the study
    removed: list[str] = field(default_factory=list)  # the keys deleted with `~key`

    @property
    def chosen(self) -> dict[Key, Any]:
        """The values that differ from what conf/ last gave, or that were set on a command."""
        inherited = self.inherited or {}
        return {key: value for key, value in self.values.items() if key not in inherited or inherited[key] != value}


def leaves(values: dict[str, Any], above: Key = ()) -> dict[Key, Any]:
    """Flatten nested settings. A list, or an empty mapping, is one value.

    >>> leaves({"study": {"split": {"seed": 0}, "models": ["emr"]}})
    {('study', 'split', 'seed'): 0, ('study', 'models'): ['emr']}
    """
    flat: dict[Key, Any] = {}
    for name, value in values.items():
        key = (*above, str(name))
        flat |= leaves(value, key) if isinstance(value, dict) and value else {key: value}
    return flat


def nested(flat: dict[Key, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in flat.items():
        parent = values
        for name in key[:-1]:
            if not isinstance(parent.get(name), dict) or not parent[name]:
                parent[name] = {}
            parent = parent[name]
        parent[key[-1]] = value
    return values


def read_params() -> dict[str, Any]:
    """Read params.yaml by YAML 1.2, as DVC does, and give dates back as the text that was typed."""
    try:
        params = json.loads(_as_json(PARAMS.read_bytes()))
        return params | {"studies": dict(params.get("studies") or {})}
    except (YAMLError, AttributeError, TypeError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"params.yaml cannot be read: {cause}. Under `studies`, each name needs settings.") from None


@lru_cache(maxsize=1)
def _as_json(text: bytes) -> str:
    return json.dumps(YAML(typ="safe").load(text) or {}, default=str)


def saved_studies() -> dict[str, SavedStudy]:
    inherited = read_inherited()
    return {name: saved_study(name, entry, inherited.get(name)) for name, entry in read_params()["studies"].items()}


def saved_study(name: str, entry: Any, inherited: dict[str, Any] | None) -> SavedStudy:
    try:
        values = dict(entry or {})
        choices = {"study": name} | {group: str(option) for group, option in values.pop("choices", {}).items()}
        removed = [str(key) for key in values.pop("removed", [])]
    except (AttributeError, TypeError, ValueError):
        raise InputError(f"In params.yaml, studies.{name} must hold nested settings, such as `seed: 1`.") from None
    return SavedStudy(choices, leaves(values), None if inherited is None else leaves(inherited), removed)


def save_studies(studies: dict[str, SavedStudy], workspace: Path = Path()) -> None:
    """Write both files. Keys of the user's own, beside `studies`, are kept."""
    entries = {
        name: {"choices": study.choices} | ({"removed": study.removed} if study.removed else {}) | nested(study.values)
        for name, study in studies.items()
    }
    own = read_params() if workspace == Path() and PARAMS.exists() else {}
    text, writer = io.StringIO(), YAML(typ="safe", pure=True)
    writer.default_flow_style, writer.width, writer.sort_base_mapping_type_on_output = False, 10_000, False  # type: ignore[assignment]
    writer.dump(json.loads(json.dumps(own | {"studies": entries})), text)  # through JSON, so that YAML makes no aliases
    inherited = {name: nested(study.inherited) for name, study in studies.items() if study.inherited is not None}
    # A crash between these two writes can make a value from conf/ look like the user's own, but never loses a value.
    write_text(workspace / PARAMS, HEADER + text.getvalue())
    write_text(workspace / INHERITED, json.dumps(inherited, indent=1, ensure_ascii=False) + "\n")


def read_inherited() -> dict[str, Any]:
    try:
        return dict(json.loads(INHERITED.read_bytes())) if INHERITED.exists() else {}
    except (ValueError, TypeError):
        raise InputError("params.lock cannot be read. Settle any merge conflict in it, or delete it.") from None
