"""The factorial experiment of Kaewprag et al. 2017."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

SampleSize = Annotated[float, Field(ge=1e-6, le=1e6)]


@dataclass
class Grid:
    splits: Annotated[int, Field(ge=2, le=10_000)] = 100
    ess: SampleSize = 10.0
    ess_range: Annotated[list[SampleSize], Field(max_length=50)] = field(default_factory=lambda: [1, 10, 100, 1000])
    max_parents: Annotated[int, Field(ge=1, le=8)] = 3
    effort: Annotated[float, Field(ge=0, le=1000)] = 1.0
    baselines: list[str] = field(default_factory=list)  # files in conf/model
