"""How the cleaning of one table is described: its rows, the rules that judge them, and its cleaned columns."""

from dataclasses import dataclass, field

from wardrisk.database import literal

MARGIN = "INTERVAL 24 HOUR"  # before admission (the emergency department) and after discharge (late charting)
LONGEST_VISIT = "INTERVAL 24 HOUR"  # anything shorter, such as a trip to theatre, can happen within a stay or a spell
YEAR = "INTERVAL 364 DAY"  # a mistyped year makes a stay at least this long
YEAR_OFF = "INTERVAL 300 DAY"  # a time this far from where it belongs has a mistyped year


@dataclass(frozen=True)
class RowRule:
    words: str  # how provenance.json and the report name the rule
    when: str  # a condition in SQL
    is_fault: bool = True  # the patient is named in `record_problems`
    is_loss: bool = True  # a row that it sets aside counts towards source.max_loss


def routine(words: str, when: str) -> RowRule:
    """Make a rule that holds for some rows of any sound extract."""
    return RowRule(words, when, is_fault=False, is_loss=False)


@dataclass
class Cleaning:
    rows: str  # a query
    set_aside: list[RowRule]  # a row is counted under the first rule that holds
    values: dict[str, str] = field(default_factory=dict)  # SQL for the cleaned columns that differ from those of `rows`
    corrected: list[RowRule] = field(default_factory=list)  # these rules count rows that are kept with a change
    carried: tuple[str, ...] = ()  # other columns of `rows` that a later step needs
    rearranged: str | None = None  # a query that turns the kept rows, named `kept`, into the rows to write
    is_slow: bool = False  # `rows` compares each row with others, so its result is worth storing


def first_that_holds(rules: list[RowRule]) -> str:
    """SQL for the words of the first rule that holds, or null."""
    return f"CASE {' '.join(f'WHEN {rule.when} THEN {literal(rule.words)}' for rule in rules)} END"
