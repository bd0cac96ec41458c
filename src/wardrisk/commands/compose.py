"""From conf/ and overrides to typed settings, through Hydra."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from wardrisk.cohort.outcomes import outcome_of
from wardrisk.commands.implied import retitle_another_outcome, stop_tuning_given_parameters
from wardrisk.commands.overrides import (
    VERBATIM,
    Overrides,
    as_override,
    bare,
    is_choice,
    lies_under,
    unknown_key,
    validated,
)
from wardrisk.errors import InputError
from wardrisk.features.groups import groups_of
from wardrisk.pipeline.params import leaves, nested
from wardrisk.settings.grid import Grid
from wardrisk.settings.model import Recipe, Tuning
from wardrisk.settings.settings import Settings
from wardrisk.settings.simulator import Simulator
from wardrisk.settings.source import FileSource
from wardrisk.settings.study import Study
from wardrisk.tracking.lineage import dotted

CONF = Path("conf")
OPEN_MAPPINGS = re.compile(
    r"(source\.columns|study\.(outcome\.codes|exclude)|models\.[^.]+\.(estimator|screening|edges))\..+"
)

_schemas = ConfigStore.instance()
_schemas.store("settings", {"study": Study, "tuning": Tuning, "grid": Grid, "models": {}})
_schemas.store("file_source", FileSource, group="source")
_schemas.store("simulator_source", Simulator, group="source")
_schemas.store("recipe", Recipe, group="model")


def compose_settings(name: str, overrides: Overrides, conf: Path = CONF) -> Settings:
    return typed_settings(compose_values(name, overrides, conf), conf)


def compose_values(name: str, overrides: Overrides, conf: Path = CONF) -> dict[str, Any]:
    """Compose a study's settings as plain values. Every file in conf/model/ is loaded, under `models.<its name>`."""
    for group in ("study", "source"):
        _require_option(conf, group, overrides.get(group))
    if overrides.get("study", name) != name and (conf / "study" / f"{name}.yaml").exists():
        raise InputError(f"study.name is {name!r}, which is the name of another study in conf/study. Choose a new one.")
    models, rest = {model: model for model in options_of(conf, "model")}, {}
    for key, value in overrides.items():
        if placed := re.fullmatch(r"\+*model@models\.([\w-]+)", key):
            _require_option(conf, "model", value)
            models[placed[1]] = value
        else:
            rest[key] = value
    for key in rest:
        if bare(key).startswith("models.") and key.split(".")[1] not in models:
            _require_option(conf, "model", key.split(".")[1])
    load = [f"+model@models.{model}=[recipe,{file}]" for model, file in models.items()]
    values = _composed(conf, "config", load, rest | {"study.name": name})
    stop_tuning_given_parameters(values, rest)
    if any(lies_under(key, "study.outcome") for key in rest):
        files = {key: value for key, value in rest.items() if key == "study"}
        with suppress(InputError):  # a study's file may leave a value to the command; other mistakes are named later
            in_file = _composed(conf, "config", [], files | {"study.name": name})["study"]
            retitle_another_outcome(values, in_file, rest)
    return values


def typed_settings(values: dict[str, Any], conf: Path = CONF) -> Settings:
    """Check composed values, and refuse a study whose models, outcome or features are invalid."""
    settings = validated(Settings, values | {"source": _typed_source(values.get("source", {}))})
    for model in settings.study.models:
        if model not in settings.models:
            _require_option(conf, "model", model)
            raise InputError(f"study.models names {model}, but models.{model} was removed. Take it out of the list.")
    outcome_of(settings.study)
    groups_of(settings.study)
    return settings


def compose_source(overrides: Overrides, conf: Path = CONF) -> Simulator | FileSource:
    """Compose the source alone, whatever state the studies' files are in."""
    source = overrides.get("source", "simulator")
    _require_option(conf, "source", source)
    own = {key: value for key, value in overrides.items() if bare(key).startswith("source.")}
    return _typed_source(_composed(conf, None, [f"+source={source}"], own)["source"])


def options_of(conf: Path, group: str) -> list[str]:
    return sorted(path.stem for path in (conf / group).glob("*.yaml"))


def _typed_source(values: dict[str, Any]) -> Simulator | FileSource:
    return validated(FileSource, values, "source.") if "path" in values else validated(Simulator, values, "source.")


def _require_option(conf: Path, group: str, option: str | None) -> None:
    options = options_of(conf, group)
    if option is not None and option not in options:
        sweep = " To try several, add --multirun." if "," in option else ""
        raise InputError(
            f"There is no {group} {option!r} (conf/{group}/{option}.yaml). Choose from: {', '.join(options)}.{sweep}"
        )


def _composed(conf: Path, primary: str | None, groups: list[str], overrides: Overrides) -> dict[str, Any]:
    groups = groups + [_for_hydra(key, value) for key, value in overrides.items() if is_choice(key)]
    values = {key: value for key, value in overrides.items() if not is_choice(key) and not key.startswith("~")}
    # If this key were passed on, Hydra would take the folder conf/vocabulary for a group of options.
    vocabulary = values.pop("vocabulary", None)
    with initialize_config_dir(str(conf.resolve()), version_base="1.3"):
        try:
            config = compose(primary, groups + [_for_hydra(key, value) for key, value in values.items()])
            if vocabulary is not None:
                config.vocabulary = None if vocabulary == "null" else vocabulary
            return _without_deleted(_plain(config), overrides)
        except MissingMandatoryValue as error:
            raise InputError(f"{error.full_key} is needed. Add {error.full_key}=... to the command.") from None
        except OverrideParseException as error:
            raise InputError(
                f"Hydra cannot read the override of {error.override.partition('=')[0]}. Put its value in quotes."
            ) from None
        except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeDecodeError) as error:
            raise _explained(error, primary, groups) from None


def _plain(config: DictConfig) -> dict[str, Any]:
    return OmegaConf.to_container(config, resolve=True, throw_on_missing=True, enum_to_str=True)  # type: ignore[return-value]


def _without_deleted(values: dict[str, Any], overrides: Overrides) -> dict[str, Any]:
    """Apply each `~key`, which Hydra refuses wherever settings are typed. The key then has its type's default."""
    flat = leaves(values)
    for deleted in (key for key in overrides if key.startswith("~") and not is_choice(key)):
        set_again = [key for key in overrides if not key.startswith("~") and lies_under(key, deleted)]
        under = [key for key in flat if lies_under(".".join(key), deleted)]
        if not under:
            raise unknown_key(bare(deleted), [".".join(key) for key in flat])
        for key in under:
            if not any(lies_under(".".join(key), other) for other in set_again):
                del flat[key]
    return nested(flat)


def _for_hydra(key: str, value: str) -> str:
    if key.startswith("~"):
        return f"{key}={value}" if value else key
    if VERBATIM.fullmatch(key) and value != "null":
        value = as_override(value)
    return f"{'++' if OPEN_MAPPINGS.fullmatch(key) else ''}{key}={value}"


def _explained(error: BaseException, primary: str | None, groups: list[str]) -> InputError:
    if named := re.match(r"Could not override '([^']*@[^']*)'", str(error)):
        return InputError(f"No file of conf/ is loaded as {named[1]}. To add one there, write +{named[1]}=NAME.")
    if named := re.match(r"Could not override '(.*?)'", str(error)):
        if named[1] == "source.path":
            return InputError("The simulator has no source.path. Name a source that reads files, as in source=tables.")
        return unknown_key(named[1], list(dotted(OmegaConf.to_container(compose(primary, groups)))))  # type: ignore[arg-type]
    if "ListConfig" in str(error.__cause__):
        return InputError(f"{str(error).splitlines()[0]}: it takes a list. Write its value in brackets, as in [a,b].")
    if "Ambiguous value" in str(error):
        return InputError("An override has several values. Add --multirun to try each, or write a list as [a,b].")
    if isinstance(error, MissingConfigException):
        return InputError(f"{str(error).splitlines()[0]}. Check the `defaults` lists in conf/.")
    cause = error.__cause__ or error
    lines = [line.strip() for line in str(cause).splitlines() if not re.match(r"\s*(object|reference)_type", line)]
    where = f"{str(error).splitlines()[0]}: " if cause is not error else ""
    return InputError(
        f"{where}{'; '.join(lines[:4]).replace('full_key:', 'at')}. Correct it in conf/ or in the command."
    )
