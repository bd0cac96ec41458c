"""The size and seed of the synthetic hospital."""

from dataclasses import dataclass

from wardrisk.settings.source import Source


@dataclass(kw_only=True)
class Simulator(Source):
    name: str = "simulator"
    admissions: int = 75_000
    seed: int = 0
