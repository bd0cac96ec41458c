"""Applies a table's rules to the view `typed`, counts what they do, and writes the rows that are left."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from wardrisk.database import Connection, literal
from wardrisk.errors import BrokenExtract
from wardrisk.settings.source import Delays
from wardrisk.sources.cleaning.locations import locations
from wardrisk.sources.cleaning.problems import begin_problems, note_problems
from wardrisk.sources.cleaning.records import CLEANINGS, known_at
from wardrisk.sources.cleaning.rules import Cleaning, RowRule, first_that_holds
from wardrisk.sources.cleaning.stays import admissions, index_stays
from wardrisk.sources.schema import COLUMNS, Calendar, TableQuality
from wardrisk.sources.wordings import Wordings

ALLOWANCE = 10  # rows that any table may lose, since a share of a tiny table says little
UNREAD = RowRule("a value could not be read", "unread")


@dataclass
class Cleaner:
    """Cleans one table at a time. Admissions come first, since every other table refers to them."""

    db: Connection
    delays: Delays
    max_loss: float
    wordings: Wordings
    calendar: Calendar
    live: bool = False  # for the ward list, which the faults of a few patients must not stop

    def clean(self, table: str) -> TableQuality:
        """Apply the rules to `typed`, and make the view `to_write`. Duplicates count as kept until they are written."""
        cleaning = self._cleaning(table)
        cleaning = replace(cleaning, corrected=[*cleaning.corrected, UNREAD])
        self._judge(table, cleaning)
        quality, applied = self._count(cleaning)
        self._check_loss(table, cleaning, quality)
        if table == "admissions":
            index_stays(self.db)
            begin_problems(self.db)
        note_problems(self.db, table, cleaning, applied)
        kept = f"SELECT {_cleaned_columns(table)} FROM judged WHERE verdict ISNULL"
        if cleaning.rearranged:
            quality = _without_duplicates(quality, self.db.sql(kept).distinct().count("*").fetchall()[0][0])
            kept = f"WITH kept AS ({kept}) FROM ({cleaning.rearranged})"
        self.db.execute(f"CREATE OR REPLACE VIEW to_write AS {kept}")
        return quality

    def _cleaning(self, table: str) -> Cleaning:
        if table == "admissions":
            return admissions(self.db, self.calendar)
        return locations(self.db, self.wordings) if table == "locations" else CLEANINGS[table]()

    def _judge(self, table: str, cleaning: Cleaning) -> None:
        """Make `judged`, which has every row, and the table `remarked`, with just those for which some rule holds."""
        values = {column: column for column in COLUMNS[table]}
        columns = list(cleaning.carried)
        if table != "admissions":
            values["admission_id"] = "stay"
            columns += ["stay", "if(of_set_aside_stay, admission_id, NULL) AS named_stay"]
            columns.append("if(stay ISNULL AND (known_patient OR of_set_aside_stay), patient, NULL) AS named_patient")
        if "known_at" in values:
            values["known_at"] = known_at(self.delays, table)
        columns += [f"{value} AS clean_{column}" for column, value in (values | cleaning.values).items()]
        columns += [f"({rule.when}) IS TRUE AS change_{number}" for number, rule in enumerate(cleaning.corrected)]
        columns.append(f"coalesce(left_out, {first_that_holds(cleaning.set_aside)}) AS verdict")
        # Most tables are quicker to judge twice, here and for writing, than to store.
        rows = f"SELECT {', '.join(columns)} FROM ({cleaning.rows})"
        if cleaning.is_slow:
            self.db.execute(f"CREATE TABLE judged_{table} AS {rows}")
            rows = f"FROM judged_{table}"
        changed = " OR ".join(f"change_{number}" for number in range(len(cleaning.corrected)))
        self.db.execute(f"""
            CREATE OR REPLACE VIEW judged AS {rows};
            CREATE OR REPLACE TABLE remarked AS FROM judged WHERE verdict NOTNULL OR {changed}""")

    def _count(self, cleaning: Cleaning) -> tuple[TableQuality, set[str]]:
        """Return the table's counts, and the words of every rule that held for any row, kept or not."""
        changes = ", ".join(f"count_if(change_{number})" for number in range(len(cleaning.corrected)))
        by_verdict = self.db.sql(f"SELECT verdict, count(*), {changes} FROM remarked GROUP BY 1").fetchall()
        read = len(self.db.table("stored"))
        quality, applied = TableQuality(read, kept=read), set()
        for verdict, rows, *changed in by_verdict:
            corrected = {rule.words: count for rule, count in zip(cleaning.corrected, changed, strict=True) if count}
            applied |= {verdict, *corrected}
            if verdict is None:
                quality.corrected = corrected
            else:
                quality.set_aside[verdict] = rows
                quality.kept -= rows
        return quality, applied

    def _check_loss(self, table: str, cleaning: Cleaning, quality: TableQuality) -> None:
        set_aside = Counter(quality.set_aside)
        losses = +Counter({rule.words: set_aside[rule.words] for rule in cleaning.set_aside if rule.is_loss})
        if losses.total() <= max(ALLOWANCE, self.max_loss * quality.read):
            return
        if self.live and table != "admissions":
            stays, nameless = self.db.sql(f"""
                SELECT count(DISTINCT stay), count(*) FILTER (stay ISNULL) FROM remarked
                WHERE verdict IN ({", ".join(map(literal, losses))})""").fetchall()[0]
            if stays <= ALLOWANCE and nameless <= max(ALLOWANCE, self.max_loss * quality.read):
                return
        causes = "".join(f"\n  {count:,} {words}" for words, count in losses.most_common())
        raise BrokenExtract(
            f"The table {table} would lose {losses.total():,} of its {quality.read:,} rows:{causes}\n"
            f"Correct the extract. If these losses are expected, raise source.max_loss from {self.max_loss:g}."
        )


def write(db: Connection, table: str, quality: TableQuality, folder: Path) -> TableQuality:
    """Write the distinct rows of `to_write` in the order of all their columns, so every run gives the same bytes."""
    from wardrisk.sources.cleaning.parquet import sorted_rows, write_distinct  # PyArrow is slow to import

    typed = {column: f'clean_{column}::{kind} AS "{column}"' for column, kind in COLUMNS[table].items()}
    rows = db.view("to_write")
    for name, kind in zip(rows.columns, rows.types, strict=True):
        column = name.removeprefix("clean_")
        if kind.id == "enum" and COLUMNS[table][column] == "VARCHAR":  # it need not be spelt out for each row
            typed[column] = f'{name} AS "{column}"'
    numbers = None
    if table != "admissions":
        # A stay is sorted as its number, which is quicker than as text, and gets its admission number afterwards.
        typed["admission_id"] = "clean_admission_id - 1 AS admission_id"
        numbers = db.sql("SELECT admission_id FROM stays ORDER BY stay").to_arrow_table()[0].combine_chunks()
    batches = sorted_rows(db, f"SELECT {', '.join(typed.values())} FROM to_write")
    written = write_distinct(batches, folder / f"{table}.parquet", numbers)
    # The spells of locations are cut where they overlap, so the rows written are not the rows kept.
    return _without_duplicates(quality, quality.kept if table == "locations" else written)


def _cleaned_columns(table: str) -> str:
    return ", ".join(f"clean_{column}" for column in COLUMNS[table])


def _without_duplicates(quality: TableQuality, distinct: int) -> TableQuality:
    set_aside = Counter(quality.set_aside) + Counter({"exact duplicate": quality.kept - distinct})
    return replace(quality, kept=distinct, set_aside=dict(sorted(set_aside.items())))
