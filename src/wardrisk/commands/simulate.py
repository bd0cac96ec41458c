"""`simulate out=DIR`: write a synthetic hospital as input tables."""

from dataclasses import dataclass
from pathlib import Path

from wardrisk.commands.compose import CONF, compose_source
from wardrisk.commands.overrides import parsed, take_options
from wardrisk.errors import InputError
from wardrisk.pipeline.workspace import TEMPLATE
from wardrisk.settings.simulator import Simulator
from wardrisk.terminal import console


@dataclass
class Options:
    out: Path


def main(arguments: list[str]) -> None:
    given = parsed(arguments)
    out = take_options(Options, given, "source").out.expanduser()
    source = compose_source(given, CONF if (CONF / "source").is_dir() else TEMPLATE / CONF)
    if not isinstance(source, Simulator):
        raise InputError(
            f"`simulate` writes the simulator's hospital, not the source {source.name}. Leave out source=."
        )

    from wardrisk.simulator.hospital import simulate

    hospital = simulate(source)
    hospital.write(out)
    console.print(f"Wrote a SYNTHETIC hospital of {len(hospital.tables['admissions']):,} admissions to {out}.")
    console.print(f"Use it with: wardrisk run source=tables source.path={out}")
