"""The model, the source and the time that `score`, `monitor` and `validate` work on. Their overrides are not saved."""

from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from wardrisk.commands.compose import compose_source
from wardrisk.commands.jobs import effective_overrides
from wardrisk.commands.overrides import Overrides, study_name, validated
from wardrisk.errors import InputError
from wardrisk.outputs import Outputs
from wardrisk.pipeline.params import saved_studies
from wardrisk.settings.duration import moment
from wardrisk.settings.simulator import Simulator
from wardrisk.settings.source import Delays, FileSource

if TYPE_CHECKING:
    from wardrisk.sources.wordings import Wordings
    from wardrisk.ward.history import History
    from wardrisk.ward.stored import StoredModel


@dataclass(frozen=True)
class Champion:
    """A study's champion, with the records that it is to read and the time at which to read them."""

    run_id: str
    stored: "StoredModel"
    history: "History"
    source: Simulator | FileSource
    wordings: "Wordings"
    at: datetime


def load_champion(outputs: Outputs, given: Overrides, at: str | None) -> Champion:
    if at:
        moment(at, "at")  # so that a mistyped time is reported before the slow imports

    from wardrisk.tracking.champion import read_champion
    from wardrisk.vocabulary.site_files import read_wordings
    from wardrisk.ward.history import History

    model = read_champion(outputs)
    stored, trained_with = model.stored, model.trained_with
    source = models_source(trained_with["source"], given)
    use_delays(source, stored.facts.delays, given)
    # The site's wordings describe its records and not the model, so they are read as they are today.
    saved = saved_studies().get(outputs.study)
    saved_folder = saved.values.get(("vocabulary",)) if saved else None
    folder = given.get("vocabulary") or trained_with["vocabulary"] or saved_folder
    wordings = read_wordings(None if folder == "null" else folder)
    history = History(outputs.history, stored, model.version)
    return Champion(model.run_id, stored, history, source, wordings, time_asked(at, source))


def named_study(given: Overrides) -> str:
    """Return the study's name. Nothing else about it can be set, because its definition comes from the model."""
    if fixed := [key for key in given if key.lstrip("+").startswith("study.") and key != "study.name"]:
        raise InputError(f"{fixed[0]} cannot be set here: the study's definition comes from the model. Leave it out.")
    return study_name(given)


def named_source(given: Overrides) -> tuple[str, Simulator | FileSource]:
    """Return the study's name, and its saved source with the given overrides on top."""
    return named_study(given), compose_source(effective_overrides(given)[1])


def models_source(trained_on: dict[str, Any], given: Overrides) -> Simulator | FileSource:
    """Return the source that a model learned from, with the given overrides on top.

    The study's saved settings have no say, so that no later training changes what a scheduled command reads.
    A setting that the model left at its default comes from conf/source/.
    """
    option = given.get("source", trained_on["name"])
    is_same_file = option == trained_on["name"]
    path = {"source.path": trained_on["path"]} if is_same_file and "path" in trained_on else {}
    asked = compose_source({"source": option} | path | given)
    if asked.name != trained_on["name"]:
        return asked
    defaults = asdict(FileSource(name=asked.name, path="") if isinstance(asked, FileSource) else Simulator())
    today = asdict(asked)
    # A source file of the site's own, when it is named, comes before the model's settings.
    first, second = (trained_on, today) if is_same_file else (today, trained_on)
    typed = [key.lstrip("+").split(".")[1:] for key in given if key.lstrip("+").startswith("source.")]
    return validated(type(asked), _merged([today, first, second], defaults, typed), "source.")


def _merged(layers: list[dict[str, Any]], defaults: dict[str, Any], typed: list[list[str]]) -> dict[str, Any]:
    """Take each typed key from the first layer, and any other from the first later layer that sets it."""
    merged = {}
    for key in {key for layer in layers for key in layer}:
        default = defaults.get(key)
        values = [layer.get(key, default) for layer in layers]
        if [key] in typed:
            merged[key] = values[0]
        elif any(isinstance(value, dict) for value in values):
            inner = [path[1:] for path in typed if path[0] == key]
            merged[key] = _merged([value or {} for value in values], default or {}, inner)
        else:
            merged[key] = next((value for value in values[1:] if value != default), default)
    return merged


def use_delays(source: Simulator | FileSource, trained_with: Delays, given: Overrides) -> None:
    """Events become known as they did in training, unless this command says otherwise."""
    typed = {table: delay for table, delay in asdict(source.delays).items() if f"source.delays.{table}" in given}
    source.delays = Delays(**asdict(trained_with) | typed)


def time_asked(at: str | None, source: Simulator | FileSource) -> datetime:
    """The time given, or else now on the hospital's clock. The simulator's clock stops where its extract does."""
    if at:
        return moment(at, "at")
    if isinstance(source, Simulator):
        return source.opening + timedelta(minutes=source.minutes_to("until"))
    return datetime.now(ZoneInfo(source.timezone) if source.timezone else None).replace(
        second=0, microsecond=0, tzinfo=None
    )
