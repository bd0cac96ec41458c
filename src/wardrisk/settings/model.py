"""A model's recipe: its features, its scikit-learn steps, and what is tuned."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field

from wardrisk.errors import InputError


@dataclass
class Range:
    """A parameter of the estimator, searched on a log scale."""

    parameter: str
    low: Annotated[float, Field(gt=0)]
    high: float

    def __post_init__(self) -> None:
        if self.high < self.low:
            raise InputError(f"The range for {self.parameter} has its high below its low. Swap them.")


@dataclass
class Recipe:
    title: str
    estimator: dict[str, Any]  # `_target_` names the class; the other keys are its parameters
    features: list[str] = field(default_factory=lambda: ["*"])  # patterns of feature names
    bins: Annotated[int, Field(ge=2, le=50)] = 5  # quantile bins for a measurement without `edges`
    edges: dict[str, list[Any]] = field(default_factory=lambda: {"age:years": [25, 45, 60, 70, 80, 100]})
    screening: dict[str, Any] | None = None
    encoding: str = "indicators"  # or "dense", or "states" (one column a variable)
    tune: Range | None = None
    calibrate: bool = False  # map scores to risks by a logistic fit to out-of-fold predictions
    carry_forward: bool = False  # learn from each stay's first row, and repeat that risk on its later ones

    def __post_init__(self) -> None:
        if not all(isinstance(edge, int | float) for edges in self.edges.values() for edge in edges):
            raise InputError("A model's edges must be numbers, as in [45, 70].")
        if self.encoding not in ("indicators", "dense", "states"):
            raise InputError(f"A model's encoding is {self.encoding!r}. Choose indicators, dense or states.")


@dataclass
class Tuning:
    folds: Annotated[int, Field(ge=2, le=20)] = 5
    batches: Annotated[int, Field(ge=1, le=100)] = 2
    batch_size: Annotated[int, Field(ge=1, le=100)] = 6
