"""What the features stage found, for the report and for scoring. No patient appears in it."""

from dataclasses import dataclass


@dataclass
class Yield:
    """What one query of a feature group gave."""

    group: str
    about: str
    known: str  # when it becomes known, in words
    variables: int = 0
    rows: int = 0  # with any of them
    prefixes: tuple[str, ...] = ()  # of their names
    left_out: str | None = None  # why there are none


@dataclass
class Feed:
    """How a table's events usually arrive."""

    per_bed_day: float
    longest_silence_hours: float | None  # None where the dates are not true


@dataclass
class FeatureSummary:
    yields: list[Yield]
    feeds: dict[str, Feed]
    extract_start: str

    @property
    def notices(self) -> list[str]:
        return [f"Left out {found.about}: {found.left_out}." for found in self.yields if found.left_out]
