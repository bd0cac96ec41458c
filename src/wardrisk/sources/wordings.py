"""What a site says that its own wordings mean, and the draft table in which wardrisk asks about the rest.

Wordings describe the site's records and may hold free text. So they are kept with the cleaned tables, never in a model.
"""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from wardrisk.database import Connection
from wardrisk.errors import InputError
from wardrisk.files import read_json, replacing, write_json

ENTERAL_ROUTES = ("oral", "enteral tube", "rectal")
LOCAL_ROUTES = ("topical", "ophthalmic", "otic", "nasal", "inhaled", "vaginal", "irrigation", "flush")
MEANINGS = {
    "test": ("diagnostic", "screen", "ignore"),
    "result": ("positive", "negative", "void", "ignore"),
    "stage": ("1", "2", "3", "4", "unstageable", "deep tissue", "unstaged", "none"),
    "flag": ("high", "low", "critical", "abnormal", "normal"),
    "route": (*ENTERAL_ROUTES, "intravenous", "intramuscular", "subcutaneous", "transdermal", *LOCAL_ROUTES, "other"),
    "icu": ("yes", "no"),
}
ANY_TEXT = "..."  # ends a wording that stands for every text that begins so
SAVED_AS = "wordings.json"


class Wording(NamedTuple):
    kind: str
    text: str
    meaning: str
    test: str = ""  # the test that a result belongs to; empty for every test of the organism
    organism: str = ""  # what a test or a result was judged for


class Question(NamedTuple):
    """A wording that wardrisk cannot read unaided, and the number of rows that have it."""

    kind: str
    text: str
    rows: int
    test: str = ""
    organism: str = ""


def comparable(text: str) -> str:
    """Drop the differences that never change a wording's meaning: case and spacing.

    >>> comparable("  Stage\\n II ")
    'stage ii'
    """
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())  # NFKC also undoes a typeset "..."


class Wordings:
    """The rows of a site's wordings.csv.

    >>> wordings = Wordings([Wording("stage", "Blister", "2"), Wording("stage", "Healed on ...", "none")])
    >>> [wordings.meaning("stage", text) for text in ("BLISTER", "healed on 3 May", "scab")]
    ['2', 'none', None]
    """

    def __init__(self, rows: Iterable[Wording] = ()) -> None:
        self.rows = sorted(rows)
        self._meanings: dict[tuple[str, str, str], dict[str, str]] = {}
        self._beginnings: dict[tuple[str, str, str], list[tuple[str, str]]] = {}
        for row in sorted(self.rows, key=lambda row: -len(row.text)):  # the longest beginning is tried first
            scope, text = (row.kind, comparable(row.test), comparable(row.organism)), comparable(row.text)
            self._meanings.setdefault(scope, {})[text] = row.meaning
            if text.endswith(ANY_TEXT) and (beginning := text.removesuffix(ANY_TEXT).strip()):
                self._beginnings.setdefault(scope, []).append((beginning, row.meaning))

    def meaning(self, kind: str, text: str, test: str = "", organism: str = "") -> str | None:
        """Return what the site says that `text` means, or None if it has not said."""
        if not self.rows:
            return None
        scope, text = (kind, comparable(test), comparable(organism)), comparable(text)
        begun = (meaning for beginning, meaning in self._beginnings.get(scope, ()) if _begins(text, beginning))
        return self._meanings.get(scope, {}).get(text) or next(begun, None)

    def save(self, tables: Path) -> None:
        """Keep a copy in a folder of cleaned tables."""
        if self.rows:
            write_json(tables / SAVED_AS, self.rows)


def _begins(text: str, beginning: str) -> bool:
    """Whether a text begins with these whole words. "stage i" does not begin "stage iv"."""
    around_the_end = text[len(beginning) - 1 : len(beginning) + 1]
    return text == beginning or (text.startswith(beginning) and not around_the_end.isalnum())


def open_wordings(db: Connection, tables: Path) -> None:
    """Give `db` the table `wordings`, from the copy in a folder of cleaned tables."""
    db.execute(f"CREATE OR REPLACE TABLE wordings ({', '.join(f'{column} VARCHAR' for column in Wording._fields)})")
    if (tables / SAVED_AS).exists():
        columns = [list(column) for column in zip(*read_json(tables / SAVED_AS), strict=True)]
        db.execute(f"INSERT INTO wordings SELECT {', '.join(['unnest(?)'] * len(columns))}", columns)


def wordings_in(db: Connection) -> Wordings:
    """Return the wordings that `open_wordings` gave to `db`."""
    return Wordings(Wording(*row) for row in db.sql("FROM wordings").fetchall())


class UnreadWordings(InputError):
    """The records hold wordings that only the site can explain. The message counts them and quotes none."""

    def __init__(self, questions: Iterable[Question]) -> None:
        self.questions = sorted(questions, key=lambda question: (question.kind, -question.rows, question))
        counts = Counter(question.kind for question in self.questions)
        kinds = ", ".join(f"{count:,} of kind '{kind}'" for kind, count in counts.items())
        super().__init__(f"The records hold wordings that wardrisk will not guess at ({kinds}).")


@contextmanager
def drafting(draft: Path, confirmed: Wordings) -> Iterator[None]:
    """If the block meets unread wordings, write them to `draft`, after those already confirmed, and say what to do."""
    try:
        yield
    except UnreadWordings as unread:
        asked = [
            (kind, organism, test, text, "", " / ".join(MEANINGS[kind]), rows)
            for kind, text, rows, test, organism in unread.questions
        ]
        known = [
            (kind, organism, test, text, meaning, "", "") for kind, text, meaning, test, organism in confirmed.rows
        ]
        write_sheet(draft, ["kind", "organism", "test", "text", "meaning", "choices", "rows"], asked + known)
        raise InputError(
            f"{unread}\nThey are listed in {draft}, which may hold patients' details.\n"
            "Fill in its column 'meaning', save it as wordings.csv in your vocabulary folder, and run again with that "
            "folder, for example vocabulary=conf/vocabulary."
        ) from None
    draft.unlink(missing_ok=True)


def write_sheet(path: Path, header: list[str], rows: Iterable[Iterable[object]]) -> None:
    """Write a CSV file in which a spreadsheet takes no text for a formula."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows([_guarded(cell) for cell in row] for row in rows)


def _guarded(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@']", cell) else cell


def unguarded(cell: str) -> str:
    """Remove the apostrophe that `write_sheet` puts before a sign.

    >>> unguarded("'+ve")
    '+ve'
    """
    return re.sub(r"^'(?=\s*[=+\-@'])", "", cell)
