"""How the first pass over a table treats each column: what it reads at once, and what it keeps as text."""

from dataclasses import dataclass, field

from wardrisk.database import literal
from wardrisk.sources.inputs import NUMBERS
from wardrisk.sources.reading import times, words

SELDOM_DIFFER = ("ref_low", "ref_high")  # numbers that are quicker to read once for each spelling than in each row
SEPARATOR = "chr(31)"  # ASCII's unit separator
_MISSING = ", ".join(map(literal, words.MISSING))


def identifier(text: str) -> str:
    """SQL for an identifier without padding, or the .0 that it gains in a column of floats."""
    bare = rf"regexp_replace({text}, '^[\s\pZ\x00]+|[\s\pZ\x00]+$', '', 'g')"
    bare = rf"regexp_replace({bare}, '^(-?\d+)\.0$', '\1')"
    digits = f"{text} >= '0' AND {text} < ':' AND try_cast({text} AS BIGINT)::VARCHAR = {text}"
    return f"""CASE WHEN {text} ISNULL OR {digits} THEN {text}
        WHEN lower(trim({text})) NOT IN ({_MISSING}) THEN nullif({bare}, '') END"""


@dataclass
class FirstPass:
    """SQL for what the first pass makes of each row, by the name of the column."""

    attempts: list[str] = field(default_factory=list)  # to read each time or number X at once, as X_read
    values: dict[str, str] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)  # those that many rows share, such as a name and its units
    leftovers: dict[str, str] = field(default_factory=dict)  # texts that are null in an ordinary row
    ordinary: list[str] = field(default_factory=lambda: ["stay NOTNULL"])  # the conditions for such a row

    def add(self, column: str, kind: str, stored_as: str, form: times.Form | None, plain_numbers: bool) -> None:
        """Add a column of the input, whose SQL type is `stored_as`."""
        text, read = f"{column}::VARCHAR", f"{column}_read"
        if column == "specimen_id":
            self.values[column] = identifier(text)
        elif kind == "id":
            self.leftovers[column] = f"if(stay ISNULL, {identifier(text)}, NULL)"
        elif kind == "time":
            self.attempts.append(f"{_time_at_once(column, stored_as, form)} AS {read}")
            is_read = f"{read} BETWEEN '1000-01-01' AND '9999-12-31'"  # strptime takes the year 24 as it stands
            self.values[column] = f"if({is_read}, {read}, NULL)"
            self.leftovers[f"{column}_text"] = f"if({is_read}, NULL, {text})"
            self.ordinary.append(f"({is_read} OR {column} ISNULL)")
        elif kind in NUMBERS and not (stored_as == "VARCHAR" and (column in SELDOM_DIFFER or not plain_numbers)):
            # Through text, a 32-bit 0.1 stays 0.1.
            self.attempts.append(f"try_cast({text if stored_as == 'FLOAT' else column} AS DOUBLE) AS {read}")
            self.values[column] = f"if(isfinite({read}), {read} + 0, NULL)"  # adding 0 turns -0 into 0
            self.texts[f"{column}_text"] = f"if({read} ISNULL, {text}, NULL)"
        else:
            self.texts[f"{column}_text"] = text

    def attempted(self, rows: str) -> str:
        """Extend the query `rows` with the `attempts`, and with `spelt_out`, which is a row's `texts` joined."""
        spelt_out = f"concat({f', {SEPARATOR}, '.join(self.texts.values()) or literal('')})"
        return f"SELECT {', '.join(['*', *self.attempts])}, {spelt_out} AS spelt_out FROM ({rows})"


def _time_at_once(column: str, stored_as: str, form: times.Form | None) -> str:
    if stored_as == "TIMESTAMP_S":
        return f"{column}::TIMESTAMP"
    if stored_as in ("TIMESTAMP", "TIMESTAMP_MS", "TIMESTAMP_NS"):
        return f"date_trunc('second', {column}::TIMESTAMP)"
    return times.plain_time(f"{column}::VARCHAR", form)
