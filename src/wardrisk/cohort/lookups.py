"""What the records' names and codes mean, as small tables that the cohort and the features join to."""

import pandas as pd

from wardrisk.cohort.outcomes.codes import is_outcome_code
from wardrisk.cohort.outcomes.microbiology import read_results
from wardrisk.database import Connection
from wardrisk.errors import InputError
from wardrisk.settings.study import Outcome
from wardrisk.vocabulary.vocabulary import Vocabulary


def add_lookups(db: Connection, outcome: Outcome, vocabulary: Vocabulary) -> None:
    """Add `orders`, `drugs`, `drug_lists`, `code_lists`, `diagnosis_codes`, `organism_tests` and `positives`."""
    # The route tells a cream or an eye drop from the same drug given to the whole body.
    orders = db.sql(
        "SELECT *, concat_ws(' ', name, route) AS phrase FROM (SELECT DISTINCT name, route FROM medications)"
    ).df()
    drugs = vocabulary.match_drugs(orders.phrase).rename(columns={"name": "phrase"})
    codes = db.sql("SELECT DISTINCT code, system FROM diagnoses").df()
    if outcome.treatment not in (None, *vocabulary.drug_lists["list"]):
        lists = ", ".join(sorted(set(vocabulary.drug_lists["list"])))
        raise InputError(f"study.outcome.treatment is {outcome.treatment!r}. Choose null, or a drug list: {lists}.")
    diagnoses = vocabulary.match_diagnoses(codes)
    _add(db, "drugs", orders.astype({"phrase": "str"}).merge(drugs).drop(columns="phrase"))
    _add(db, "orders", orders[["name", "route"]])
    _add(db, "drug_lists", vocabulary.drug_lists)
    _add(db, "code_lists", vocabulary.code_lists)
    _add(db, "diagnosis_codes", diagnoses.assign(is_outcome=is_outcome_code(diagnoses, outcome)))
    _add(db, "organism_tests", read_results(db, outcome))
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
