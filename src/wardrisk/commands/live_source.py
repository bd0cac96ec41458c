"""The source and the time that `score`, `monitor` and `validate` work on. Their overrides are not saved."""

from dataclasses import asdict
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from wardrisk.commands.compose import compose_source
from wardrisk.commands.overrides import Overrides, in_force
from wardrisk.errors import InputError
from wardrisk.settings.duration import moment
from wardrisk.settings.simulator import Simulator
from wardrisk.settings.source import Delays, FileSource


def named_source(given: Overrides) -> tuple[str, Simulator | FileSource]:
    """Return the study's name, and its saved source with the given overrides on top."""
    if fixed := [key for key in given if key.lstrip("+").startswith("study.") and key != "study.name"]:
        raise InputError(f"{fixed[0]} cannot be set here: the study's definition comes from the model. Leave it out.")
    name, overrides = in_force(given)
    return name, compose_source(overrides)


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
