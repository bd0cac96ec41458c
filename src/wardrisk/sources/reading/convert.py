"""From an input table's query to typed columns. What the first pass leaves as text is read once for each spelling."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from wardrisk.database import Connection, literal
from wardrisk.errors import InputError
from wardrisk.sources.inputs import KINDS, NUMBERS, Input
from wardrisk.sources.reading import numbers, units, words, wound_stages
from wardrisk.sources.reading.staging import stage
from wardrisk.sources.reading.time_columns import TimeReader
from wardrisk.sources.wordings import Question, Wordings

MAX_SPELLINGS = 2_000_000  # distinct texts in a column
READERS = words.READERS | {"units": units.units, "stage": wound_stages.stage}
CORRECTABLE = ("stage", "flag", "route")  # the kinds of value that a site can explain in its wordings.csv
ROUNDED = r"\d[.,]\d+[eE]\+\d+"  # how a spreadsheet shows a long number


@dataclass
class Converter:
    """Makes the view `typed` of one table at a time.

    Beside the table's own columns, the view has these:
    - X_end for a time X. Where only the date is given, X is the day's first second and X_end its last.
    - `comparison`, such as "<", and `value_in_words`, for a table with a `value`.
    - `unread`, which is true for a row with a value that could not be read. That value is null, but a time on
      another clock than the extract's stays as it is written.

    An unreadable stage or flag is added to `questions`. Any other unreadable value is an error, unless `live` is set.
    """

    db: Connection
    times: TimeReader
    decimal: str | None = None
    wordings: Wordings = field(default_factory=Wordings)
    live: bool = False
    questions: list[Question] = field(default_factory=list)

    def convert(self, table: str, given: Input, since: datetime | None = None) -> None:
        texts, mark = self._stage(table, given, since)
        columns, joins, unread = self.times.columns(table, given)
        unread.append(self._rounded_identifiers(given) if table == "admissions" else "false")
        meanings = {}
        for column, spellings in texts.items():
            kind = KINDS[table][column]
            read = READERS.get(kind) or partial(numbers.reading, mark=mark, kind=kind)
            meanings[column] = self._read_each(given, column, kind, spellings, read)
        self._add_meanings(table, texts, meanings)
        for column, kind in KINDS[table].items():
            if kind == "id":
                columns.append(f"staged.{column}")
            elif kind in NUMBERS:
                columns.append(f"coalesce(staged.{column}, meanings.{column}) AS {column}")
            elif kind != "time":
                columns.append(f"meanings.{column}")
        columns += ["comparison", "value_in_words"] if "value" in texts else []
        columns += ["left_out", "period" if table == "admissions" else "stay"]
        columns.append(f"({' OR '.join(['meanings.unread', *unread])}) AS unread")
        self.db.execute(f"""CREATE OR REPLACE VIEW typed AS
            SELECT {", ".join(columns)} FROM staged LEFT JOIN meanings USING (spelling) {" ".join(joins)}""")

    def _add_meanings(self, table: str, texts: Mapping[str, list[str]], meanings: Mapping[str, dict]) -> None:
        """Make the table `meanings`, which says what each of `spellings` means in every column."""
        values, lookups, unread = {}, [], ["garbled"]
        for column, meaning_of in meanings.items():
            lookup = _number_lookup(meaning_of) if KINDS[table][column] in NUMBERS else _word_lookup(meaning_of)
            lookups.append(f"LEFT JOIN ({lookup}) {column}_lookup ON {column}_lookup.raw = {column}_text")
            values[column] = f"{column}_lookup.value"
            if len(meaning_of) < len(texts[column]):
                unread.append(f"{column}_text NOTNULL AND {column}_lookup.raw ISNULL")
        if "value" in values:
            values |= {"comparison": "value_lookup.comparison", "value_in_words": "value_lookup.in_words"}
        if "units" in values:  # a unit that is written with the value comes first
            with_values = (reading.units for reading in meanings["value"].values())
            kind = _enumeration([*meanings["units"].values(), *with_values, units.CELSIUS, units.FAHRENHEIT])
            values["units"] = f"coalesce(value_lookup.units, units_lookup.value::VARCHAR)::{kind}"
        values["unread"] = " OR ".join(unread)
        self.db.execute(f"""CREATE OR REPLACE TABLE meanings AS
            SELECT spelling, left_out, {", ".join(f"({value}) AS {name}" for name, value in values.items())}
            FROM spellings {" ".join(lookups)}""")

    def _stage(self, table: str, given: Input, since: datetime | None) -> tuple[dict[str, list[str]], str | None]:
        """Make `staged`, and return its unread texts and the decimal mark.

        The first pass assumes a decimal point and one form of date. It is repeated if the texts left contradict that.
        """
        form = self.times.usual_form(table, given)
        stage(self.db, table, given, since, form, plain_numbers=self.decimal != "comma")
        texts = self._texts(table)
        commas = not self.decimal and any("," in text and numbers.meanings(text) for text in _of_numbers(table, texts))
        contradicted = not self.times.split_texts(table, form)
        if commas or contradicted:
            form = None if contradicted else form
            stage(self.db, table, given, since, form, plain_numbers=self.decimal != "comma" and not commas)
            texts = self._texts(table)
            self.times.split_texts(table, form)
        if not commas:
            return texts, self.decimal or "point"
        marks = numbers.marks_shown(_of_numbers(table, texts))  # beside 0,5 the value 1.250 is over a thousand
        return texts, marks.pop() if len(marks) == 1 else None

    def _rounded_identifiers(self, given: Input) -> str:
        """Refuse identifiers that a spreadsheet has rounded. For the ward list, return SQL that finds them."""
        rounded = {column: f"regexp_full_match({column}, '{ROUNDED}')" for column in ("admission_id", "patient_id")}
        if self.live:
            return f"({' OR '.join(rounded.values())}) IS TRUE"
        for column, is_rounded in rounded.items():
            if text := self.db.sql(f"SELECT min({column}) FROM staged WHERE {is_rounded}").fetchall()[0][0]:
                raise given.unreadable(column, text, "A spreadsheet has rounded this number. Export it again as text.")
        return "false"

    def _texts(self, table: str) -> dict[str, list[str]]:
        columns = [column for column, kind in KINDS[table].items() if kind not in ("id", "time")]
        texts = {}
        for column in columns:
            distinct = f"SELECT DISTINCT {column}_text AS text FROM spellings WHERE text NOTNULL LIMIT {MAX_SPELLINGS}"
            texts[column] = [text for (text,) in self.db.sql(distinct).fetchall()]
            if len(texts[column]) == MAX_SPELLINGS:
                raise InputError(
                    f"The {column} column of {table} has reached the limit of {MAX_SPELLINGS:,} different texts. "
                    "Check that it is the right column, and leave out free text."
                )
        return texts

    def _read_each(self, given: Input, column: str, kind: str, texts: Iterable[str], read: Callable) -> dict:
        """Return the meaning of each text that can be read. What the site says of a wording comes first."""
        meanings, unknown = {}, set()
        for text in sorted(texts):
            try:
                meanings[text] = (kind in CORRECTABLE and self.wordings.meaning(kind, text)) or read(text)
            except words.Unreadable as advice:
                if kind in CORRECTABLE:
                    unknown.add(text)
                elif not self.live:
                    raise given.unreadable(column, text, str(advice)) from None
        if unknown:
            rows = self.db.sql(f"SELECT {column}_text, sum(rows) FROM spellings WHERE left_out ISNULL GROUP BY 1")
            self.questions += [Question(kind, text, count) for text, count in rows.fetchall() if text in unknown]
        return meanings


def _word_lookup(meanings: Mapping[str, str | None]) -> str:
    rows = [{"raw": text, "value": meaning} for text, meaning in meanings.items()]
    return _query_of(rows, {"raw": "VARCHAR", "value": _enumeration(meanings.values())})


def _number_lookup(readings: Mapping[str, numbers.ParsedNumber]) -> str:
    rows = [
        {"raw": text, "in_words": reading.value is None and bool(words.word(text)), **reading._asdict()}
        for text, reading in readings.items()
    ]
    types = {"raw": "VARCHAR", "value": "DOUBLE", "in_words": "BOOLEAN", "units": "VARCHAR"}
    return _query_of(rows, types | {"comparison": _enumeration(numbers.COMPARISONS.values())})


def _query_of(rows: list[dict], types: Mapping[str, str]) -> str:
    """Return a query for some rows. They travel as JSON, which DuckDB reads much faster than a long list of VALUES."""
    shape = literal(json.dumps([dict.fromkeys(types, "VARCHAR")]))
    columns = ", ".join(f"{name}::{kind} AS {name}" for name, kind in types.items())
    return f"SELECT {columns} FROM (SELECT unnest(from_json({literal(json.dumps(rows))}, {shape}), recursive := true))"


def _enumeration(texts: Iterable[str | None]) -> str:
    """SQL for a type that holds these texts in order. It is stored and sorted as a small number."""
    return f"ENUM({', '.join(map(literal, sorted({'', *filter(None, texts)})))})"


def _of_numbers(table: str, texts: dict[str, list[str]]) -> list[str]:
    return [text for column in texts if KINDS[table][column] in NUMBERS for text in texts[column]]
