"""The factorial experiment of Kaewprag et al. 2017."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field


@dataclass
class Grid:
    splits: Annotated[int, Field(ge=2, le=10_000)] = 100
