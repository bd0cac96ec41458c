"""Everything that a pipeline run can be told."""

from dataclasses import dataclass, field

from wardrisk.errors import InputError
from wardrisk.settings.grid import Grid
from wardrisk.settings.model import Recipe, Tuning
from wardrisk.settings.simulator import Simulator
from wardrisk.settings.source import FileSource
from wardrisk.settings.study import Seed, Study


@dataclass
class Workers:
    jobs: int = -1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs == 0:
            raise InputError("jobs is 0. Give a number of cores, or -1 for all of them.")


@dataclass(kw_only=True)
class Settings(Workers):
    study: Study
    source: Simulator | FileSource
    models: dict[str, Recipe]
    tuning: Tuning = field(default_factory=Tuning)
    grid: Grid = field(default_factory=Grid)
    seed: Seed = 0
    vocabulary: str | None = None
    exact_report: bool = False

    @property
    def recipes(self) -> dict[str, Recipe]:
        """The study's own models."""
        return {name: self.models[name] for name in self.study.models}
