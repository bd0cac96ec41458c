"""The `key=value` words of a command line. They are only split here: Hydra reads their values."""

import re
from dataclasses import fields
from difflib import get_close_matches
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from wardrisk.errors import InputError
from wardrisk.pipeline.workspace import require_workspace

T = TypeVar("T")
Overrides = dict[str, str]  # a key keeps Hydra's prefix, which is +, ++ or ~

DEFAULT_STUDY = "cdiff"
# These are taken as typed, since Hydra's grammar would reject or split a path, a header or a sentence.
VERBATIM = re.compile(
    r"source\.(path|start|until|outbreak_from|timezone|columns\.[^.]+\.[^.]+)|vocabulary|scheduler"
    r"|study\.(name|title|caveat|start|split\.cut)"
)
# These verbatim values never hold a comma, so a comma in one asks for a sweep. The others are swept with choice().
WITHOUT_COMMAS = re.compile(r"source\.(start|until|outbreak_from)|study\.(name|start|split\.cut)")


def parsed(arguments: list[str]) -> Overrides:
    overrides = {}
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if not (equals or key.startswith("~")) or not re.match(r"(~|\+{0,2})\w", key):
            # The word is not repeated, in case it is a database's address with its password.
            raise InputError(f"{key.split(':')[0]!r} is not of the form key=value. Write, for example, study=cdiff.")
        key = key.lstrip("+") if VERBATIM.fullmatch(key.lstrip("+")) or key.lstrip("+") in ("study", "source") else key
        quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
        overrides[key] = value[1:-1] if quoted and VERBATIM.fullmatch(key) else value
    if overrides.get("source.path", "").startswith("~"):
        overrides["source.path"] = str(Path(overrides["source.path"]).expanduser())
    return overrides


def bare(key: str) -> str:
    return key.lstrip("+~")


def is_choice(key: str) -> bool:
    """Whether a key chooses a file of conf/, as `source` and `model@models.emr` do, and does not set a value."""
    return bare(key) in ("study", "source") or "@" in key


def lies_under(key: str, other: str) -> bool:
    """Whether a dotted key is `other` or a part of it."""
    return f"{bare(key)}.".startswith(f"{bare(other)}.")


def as_override(value: Any) -> str:
    r"""Write a value in Hydra's grammar.

    >>> print(as_override({"age:years": [45, 70.5], "codes": ["0389", "L89", "it's"], "tune": None}))
    {age\:years:[45,70.5],codes:['0389',L89,'it\'s'],tune:null}
    """
    if isinstance(value, dict):
        keys = [re.sub(r"([\\()\[\]{}:=, ])", r"\\\1", str(key)) for key in value]
        return (
            "{" + ",".join(f"{key}:{as_override(item)}" for key, item in zip(keys, value.values(), strict=True)) + "}"
        )
    if isinstance(value, list):
        return "[" + ",".join(map(as_override, value)) + "]"
    if not isinstance(value, str):
        return "null" if value is None else repr(value).lower()
    if re.fullmatch(r"(?i)(?!(null|true|false|inf|nan)$)([a-z_][a-z0-9_.]*|[0-9]+[dh])", value):
        return value
    return "'" + re.sub(r"(\\*)('|\$\{|\Z)", lambda found: found[1] * 2 + (found[2] and "\\" + found[2]), value) + "'"


def take_options(kind: type[T], overrides: Overrides, *others: str) -> T:
    """Remove a command's own options from `overrides`. What is left must be, or lie under, one of `others`."""
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    options = {name: overrides.pop(name) for name in names if name in overrides}
    for key in overrides:
        if others and not any(lies_under(key, other) for other in others):
            raise unknown_key(key, [*names, *others])
    return validated(kind, options)


def unknown_key(key: str, known: list[str]) -> InputError:
    close = get_close_matches(key, known, 1)
    hint = f"Did you mean {close[0]}?" if close else f"The keys here are: {', '.join(sorted(known)[:30])}."
    return InputError(f"There is no key {key!r}. {hint}")


def validated(kind: type[T], values: Any, prefix: str = "") -> T:
    try:
        return TypeAdapter(kind).validate_python(values, extra="forbid")
    except ValidationError as failure:
        error = failure.errors()[0]
        if isinstance(cause := error.get("ctx", {}).get("error"), InputError):
            raise cause from None
        key = prefix + ".".join(map(str, error["loc"]))
        if error["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            raise InputError(f"There is no key {key!r}. Check its spelling.") from None
        if error["type"] == "missing":
            raise InputError(f"{key} is needed. Add {key}=... to the command.") from None
        raise InputError(f"{key} is {error['input']!r}. {error['msg']}.") from None


def study_name(given: Overrides) -> str:
    """Return the name of the study that a command is about, in a workspace that is ready for this release."""
    from wardrisk.commands.upgrade import upgrade_workspace

    require_workspace()
    upgrade_workspace()
    name = given.get("study.name", given.get("study", DEFAULT_STUDY))
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", name):
        sweep = " To run several studies, add --multirun." if "," in name else ""
        raise InputError(
            f"The study's name is {name!r}. Begin with a letter, and use up to 64 letters, digits, _ or -.{sweep}"
        )
    return name


def swept(given: Overrides, conf: Path = Path("conf")) -> list[Overrides]:
    """Expand Hydra's sweeps, such as `seed=1,2` or `seed=range(3)`, into one set of overrides for each job."""
    choices = [_values_of(key, value, conf) for key, value in given.items()]
    return [dict(zip(given, values, strict=True)) for values in product(*choices)]


def _values_of(key: str, value: str, conf: Path) -> list[str]:
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.core.override_parser.types import Glob
    from hydra.errors import HydraException

    is_verbatim = VERBATIM.fullmatch(key)
    if key.startswith("~") or (is_verbatim and not WITHOUT_COMMAS.fullmatch(key) and not value.startswith("choice(")):
        return [value]
    try:
        override = OverridesParser.create().parse_override(f"{key}={value}")
        if not override.is_sweep_override():
            return [value]
        if isinstance(glob := override.value(), Glob):
            return glob.filter(sorted(path.stem for path in (conf / override.key_or_group).glob("*.yaml")))
        if is_verbatim:
            return [str(getattr(value, "text", value)) for value in override.sweep_iterator()]  # without their quotes
        return list(override.sweep_string_iterator())
    except HydraException:
        raise InputError(
            f"{key} cannot be swept. List its values, as in seed=1,2,3, range(3) or choice(1,2)."
        ) from None
