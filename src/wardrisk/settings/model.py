"""A model's recipe: its features, its scikit-learn steps, and what is tuned."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field, GetPydanticSchema

from wardrisk.errors import InputError

VARIABLES = "variables"  # the only tuned parameter that belongs to the recipe and not to its estimator
EVERY_ROW, FIRST_ROWS = "every row", "first rows"
ENCODINGS = ("indicators", "dense", "curves", "numbers", "states", "states_with_unmeasured")


@dataclass
class Range:
    """A parameter to tune. It is searched on a log scale."""

    parameter: str
    low: Annotated[float, Field(gt=0)]
    high: float
    whole: bool = False  # only whole numbers are tried

    def __post_init__(self) -> None:
        if self.high < self.low:
            raise InputError(f"The range for {self.parameter} has its high below its low. Swap them.")
        self.whole = self.whole or self.parameter == VARIABLES
        if self.whole and (self.low % 1 or self.high % 1):
            raise InputError(f"The range for {self.parameter} needs whole numbers for its low and its high.")


# Hydra's schemas have no way to say "a mapping or a list", so only pydantic checks this type.
OneOrMoreRanges = Annotated[Any, GetPydanticSchema(lambda _, schema_of: schema_of(Range | list[Range] | None))]


@dataclass
class Recipe:
    title: str
    estimator: dict[str, Any]  # `_target_` names the class; the other keys are its parameters
    features: list[str] = field(default_factory=lambda: ["*"])  # patterns of feature names; `!` excludes
    bins: Annotated[int, Field(ge=2, le=50)] = 5  # quantile bins for a number without `edges`
    edges: dict[str, list[Any]] = field(default_factory=lambda: {"age:years": [25, 45, 60, 70, 80, 100]})
    screening: dict[str, Any] | None = None
    variables: Annotated[int | None, Field(ge=1, le=500)] = None  # how many to choose, one at a time, for prediction
    encoding: str = "indicators"
    tune: OneOrMoreRanges = None
    effort: Annotated[float, Field(gt=0, le=10)] = 1.0  # multiplies tuning.batch_size, for cheap or costly trials
    calibrate: bool = False  # map scores to risks by a logistic fit to out-of-fold predictions
    carry_forward: bool = False  # learn from each stay's first row, and repeat that risk on its later ones

    def __post_init__(self) -> None:
        if not all(isinstance(edge, int | float) for edges in self.edges.values() for edge in edges):
            raise InputError("A model's edges must be numbers, as in [45, 70].")
        if self.encoding not in ENCODINGS:
            raise InputError(f"A model's encoding is {self.encoding!r}. Choose from: {', '.join(ENCODINGS)}.")

    @property
    def learns_from(self) -> str:
        return FIRST_ROWS if self.carry_forward else EVERY_ROW

    @property
    def ranges(self) -> list[Range]:
        """The parameters to tune."""
        return [self.tune] if isinstance(self.tune, Range) else self.tune or []


@dataclass
class Tuning:
    folds: Annotated[int, Field(ge=2, le=20)] = 5
    batches: Annotated[int, Field(ge=1, le=100)] = 2
    batch_size: Annotated[int, Field(ge=1, le=100)] = 6
