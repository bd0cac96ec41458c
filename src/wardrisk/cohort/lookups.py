"""What the records' names and codes mean, as small tables that the cohort and the features join to."""

import pandas as pd

from wardrisk.database import Connection
from wardrisk.errors import InputError
from wardrisk.settings.study import Outcome
from wardrisk.vocabulary.microbiology import add_organism_tests
from wardrisk.vocabulary.vocabulary import Vocabulary, are_listed


def add_lookups(db: Connection, outcome: Outcome, vocabulary: Vocabulary) -> None:
    """Add the look-up tables. A wording that cannot be read never stops this: it goes in `unread_results`."""
    orders = db.sql("SELECT DISTINCT name, route FROM medications").df()
    systems = db.sql("SELECT DISTINCT system FROM procedures WHERE system IS NOT NULL").df()
    codes = db.sql("SELECT DISTINCT code, system FROM diagnoses").df()
    if outcome.treatment not in (None, *vocabulary.drug_lists["list"]):
        lists = ", ".join(sorted(set(vocabulary.drug_lists["list"])))
        raise InputError(f"study.outcome.treatment is {outcome.treatment!r}. Choose null, or a drug list: {lists}.")
    diagnoses = vocabulary.match_diagnoses(codes)
    _add(db, "drugs", vocabulary.match_orders(orders))
    _add(db, "orders", orders)
    _add(db, "drug_lists", vocabulary.drug_lists)
    _add(db, "code_lists", vocabulary.code_lists_in(systems["system"]))
    _add(db, "diagnosis_codes", diagnoses.assign(is_outcome=are_listed(diagnoses, outcome.codes)))
    add_organism_tests(db, outcome.organism, outcome.screens)
    db.execute("""
        CREATE OR REPLACE TABLE positives AS
        SELECT m.admission_id, m.patient_id, m.time, m.known_at
        FROM microbiology m JOIN organism_tests USING (test, result) WHERE reading = 'positive'
    """)


def _add(db: Connection, name: str, frame: pd.DataFrame) -> None:
    columns = ", ".join(f'"{c}"::{"BOOLEAN" if frame[c].dtype == bool else "VARCHAR"} AS "{c}"' for c in frame)
    db.register("frame", frame)
    db.execute(f"CREATE OR REPLACE TABLE {name} AS SELECT {columns} FROM frame")
    db.unregister("frame")
