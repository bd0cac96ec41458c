"""What the records' names and codes mean, as small tables that the cohort and the features join to."""

import re

import pandas as pd

from wardrisk.database import Connection
from wardrisk.errors import InputError
from wardrisk.settings.study import Evidence, Outcome
from wardrisk.vocabulary.microbiology import read_result
from wardrisk.vocabulary.vocabulary import Vocabulary

MAX_UNLISTED_SHARE = 0.05  # of diagnoses, in coding systems for which the outcome lists no codes


def add_lookups(db: Connection, outcome: Outcome, vocabulary: Vocabulary) -> None:
    """Add `orders`, `drugs`, `drug_lists`, `code_lists`, `diagnosis_codes`, `organism_tests` and `positives`."""
    # The route tells a cream or an eye drop from the same drug given to the whole body.
    orders = db.sql(
        "SELECT *, concat_ws(' ', name, route) AS phrase FROM (SELECT DISTINCT name, route FROM medications)"
    ).df()
    drugs = vocabulary.match_drugs(orders.phrase).rename(columns={"name": "phrase"})
    codes = db.sql("SELECT code, system, count(*) AS uses FROM diagnoses GROUP BY ALL").df()
    if outcome.treatment not in (None, *vocabulary.drug_lists["list"]):
        lists = ", ".join(sorted(set(vocabulary.drug_lists["list"])))
        raise InputError(f"study.outcome.treatment is {outcome.treatment!r}. Choose null, or a drug list: {lists}.")
    if outcome.by == Evidence.codes:
        _require_listed_systems(codes, outcome)
    diagnoses = vocabulary.match_diagnoses(codes[["code", "system"]])
    _add(db, "drugs", orders.astype({"phrase": "str"}).merge(drugs).drop(columns="phrase"))
    _add(db, "orders", orders[["name", "route"]])
    _add(db, "drug_lists", vocabulary.drug_lists)
    _add(db, "code_lists", vocabulary.code_lists)
    _add(db, "diagnosis_codes", diagnoses.assign(is_outcome=_is_outcome(diagnoses, outcome)))
    _add(db, "organism_tests", _read_results(db, outcome))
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


def _is_outcome(diagnoses: pd.DataFrame, outcome: Outcome) -> pd.Series:
    """Match each code against its own system's list, or failing such a list, its ICD-9 equivalent against ICD-9's."""
    prefixes = {
        system.lower(): tuple(code.replace(".", "").strip().upper() for code in codes)
        for system, codes in outcome.codes.items()
    }
    matches = [
        _listed(code, system, prefixes[system])
        if system in prefixes
        else str(icd9).startswith(prefixes.get("icd9", ()))
        for code, system, icd9 in zip(diagnoses.code, diagnoses.system, diagnoses.icd9, strict=True)
    ]
    return pd.Series(matches, index=diagnoses.index, dtype=bool)


def _listed(code: str, system: str, codes: tuple[str, ...]) -> bool:
    """Only in ICD does a code's beginning name its family.

    >>> _listed("70703", "icd9", ("7070",)), _listed("399912005", "snomed", ("39991",))
    (True, False)
    """
    return code.startswith(codes) if system.startswith("icd") else code in codes


def _require_listed_systems(codes: pd.DataFrame, outcome: Outcome) -> None:
    listed = {system.lower() for system in outcome.codes}
    unlisted = codes[~codes.system.isin(listed | ({"icd10"} if "icd9" in listed else set()))]
    if unlisted.uses.sum() > MAX_UNLISTED_SHARE * codes.uses.sum():
        system = unlisted.groupby("system").uses.sum().idxmax()
        raise InputError(
            f"{unlisted.uses.sum() / codes.uses.sum():.0%} of diagnoses are in a system, such as {system}, for which "
            f"the outcome lists no codes, so their cases would be missed. Add study.outcome.codes.{system}."
        )


def _read_results(db: Connection, outcome: Outcome) -> pd.DataFrame:
    """Read each distinct pair of test and result that concerns the outcome's organism."""
    pairs = db.sql("SELECT DISTINCT test, result FROM microbiology ORDER BY ALL").fetchall() if outcome.organism else []
    readings = [(test, result, read_result(test, result, outcome.organism, outcome.screens)) for test, result in pairs]
    unreadable = [
        f"  {test!r}: {_unnumbered(result)!r}" for test, result, reading in readings if reading == "unreadable"
    ]
    if unreadable:
        raise InputError(
            f"{len(unreadable)} microbiology result(s) read as neither positive, negative, cancelled nor indeterminate:"
            + "".join(f"\n{line}" for line in unreadable[:10])
            + "\nReplace each, in the extract, with one of those words."
        )
    return pd.DataFrame([row for row in readings if row[2] != "other"], columns=["test", "result", "reading"])


def _unnumbered(result: str) -> str:
    """The start of a result, enough to find it by, without the long numbers that could identify a patient."""
    return re.sub(r"\d{4,}", "#", result)[:60]
