"""The `key=value` words of a command line, and how they join those that a study has saved."""

import re
from dataclasses import fields
from difflib import get_close_matches
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from wardrisk.errors import InputError
from wardrisk.pipeline.workspace import require_workspace, saved_overrides

T = TypeVar("T")
Overrides = dict[str, str]

DEFAULT_STUDY = "cdiff"
# These are taken as typed, since Hydra's grammar would reject or split a path, a header or a sentence.
VERBATIM = re.compile(
    r"source\.(path|start|until|outbreak_from|timezone|columns\.[^.]+\.[^.]+)|vocabulary|scheduler"
    r"|study\.(name|title|caveat|start|split\.cut)"
)


def parsed(arguments: list[str]) -> Overrides:
    overrides = {}
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if not equals or not re.fullmatch(r"\+{0,2}\w[\w. -]*", key):
            raise InputError(f"{argument!r} is not of the form key=value. Write, for example, study=cdiff.")
        key = key.lstrip("+") if VERBATIM.fullmatch(key.lstrip("+")) else key
        quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
        overrides[key] = value[1:-1] if quoted and VERBATIM.fullmatch(key) else value
    if overrides.get("source.path", "").startswith("~"):
        overrides["source.path"] = str(Path(overrides["source.path"]).expanduser())
    return overrides


def as_lines(overrides: Overrides) -> list[str]:
    return [f"{key}={value}" for key, value in overrides.items()]


def take_options(kind: type[T], overrides: Overrides, *others: str) -> T:
    """Remove a command's own options from `overrides`. What is left must be, or lie under, one of `others`."""
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    options = {name: overrides.pop(name) for name in names if name in overrides}
    for key in overrides:
        if others and not any(f"{key.lstrip('+')}.".startswith(f"{other}.") for other in others):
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
    require_workspace()
    name = given.get("study.name", given.get("study", DEFAULT_STUDY))
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", name):
        raise InputError(
            f"The study's name is {name!r}. Begin with a letter, and use up to 64 letters, digits, _ or -."
        )
    return name


def in_force(given: Overrides, reset: bool = False) -> tuple[str, Overrides]:
    """Return the study's name, and its saved overrides with the given ones on top.

    A new variant begins with its parent's overrides, and then answers to its own name, as in `study=cdiff_72h`.
    Another source drops the old one's settings.
    """
    name, studies = study_name(given), saved_overrides()
    parent = given.get("study", name if name in studies else DEFAULT_STUDY)
    definition = parsed(studies.get(parent, [])).get("study", parent)
    saved = parsed(studies.get(name, studies.get(parent, [])))
    if given.get("source", saved.get("source", "simulator")) != saved.get("source", "simulator"):
        saved = {key: value for key, value in saved.items() if not key.lstrip("+").startswith("source")}
    overrides = {"study": definition} | ({} if reset else saved) | given | {"study": definition}
    return name, {key: value for key, value in overrides.items() if key != "study.name"}


def swept(given: Overrides) -> list[Overrides]:
    """Expand Hydra's sweeps, such as `seed=1,2` or `seed=range(3)`, into one set of overrides a job."""
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.errors import HydraException

    choices = []
    for key, value in given.items():
        try:
            override = None if VERBATIM.fullmatch(key) else OverridesParser.create().parse_override(f"{key}={value}")
            choices.append(
                list(override.sweep_string_iterator()) if override and override.is_sweep_override() else [value]
            )
        except HydraException:
            raise InputError(f"{key}={value} is not a sweep. List the values, as in seed=1,2,3.") from None
    return [dict(zip(given, values, strict=True)) for values in product(*choices)]
