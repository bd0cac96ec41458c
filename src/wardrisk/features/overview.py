"""What the features stage found, for the report and for scoring. No patient appears in it."""

from dataclasses import dataclass, field

from wardrisk.features.groups import all_groups


@dataclass
class GroupSummary:
    """What one feature group gave."""

    id: str
    version: int
    checksum: str | None  # of its queries; None for a model of format 1
    variables: int
    left_out: str | None = None  # why it gave none of its variables, or only some


@dataclass
class UnusedMeasurement:
    """The measurements of one group that no model can use, for one reason."""

    group: str
    reason: str
    names: list[str]
    unnamed: int  # how many more there are, which are too rare or too many to name


@dataclass
class TableProfile:
    """How full a table usually is. Version 0.1 stored only `per_bed_day`."""

    per_bed_day: float  # rows
    silent: list[float] = field(default_factory=list)  # the share of stays with no row by each of table_profiles.HOURS
    filled: dict[str, float] = field(default_factory=dict)  # for each optional column, the share of rows that have it
    is_icu: dict[str, bool] = field(default_factory=dict)  # for each unit with over 10 patients; only in `locations`


@dataclass
class FeatureSummary:
    groups: list[GroupSummary]
    feeds: dict[str, TableProfile]
    extract_start: str
    unused: list[UnusedMeasurement] = field(default_factory=list)

    @property
    def notices(self) -> list[str]:
        """Say which groups were left out, and how many measurements went unused."""
        notices = [
            f"Left out {'some' if found.variables else 'the'} features for {_title(found.id)}: {found.left_out}."
            for found in self.groups
            if found.left_out
        ]
        if unused := sum(len(found.names) + found.unnamed for found in self.unused):
            notices.append(f"Measurements that went unused: {unused:,}. The report says which, and why.")
        return notices


def _title(group: str) -> str:
    return all_groups()[group].title if group in all_groups() else group
