"""How the laboratory's wordings were read, and which drugs and codes the vocabulary did not know."""

from wardrisk.evaluation.masking import FEW, count, is_hidden, share
from wardrisk.report.blocks import Block, Collapsible, Table
from wardrisk.report.formats import sentence_case
from wardrisk.report.results import StudyResults
from wardrisk.vocabulary.microbiology import readings

MOST_LISTED = 25
UNMATCHED_DRUGS = """
    SELECT medications.name, count(*) AS rows, count(DISTINCT admissions.patient_id) AS patients
    FROM medications JOIN admissions USING (admission_id)
    ANTI JOIN drugs ON drugs.name = medications.name AND drugs.route IS NOT DISTINCT FROM medications.route
    GROUP BY ALL ORDER BY rows DESC, medications.name
"""
UNMATCHED_CODES = """
    SELECT concat(code, ' (', system, ')') AS name, count(*) AS rows, count(DISTINCT admissions.patient_id) AS patients
    FROM diagnoses JOIN admissions USING (admission_id) JOIN diagnosis_codes USING (code, system)
    WHERE category IS NULL GROUP BY ALL ORDER BY rows DESC, name
"""


def blocks(results: StudyResults) -> list[Block]:
    return [
        *_test_results(results),
        *_unmatched(results, "drugs", "medications", UNMATCHED_DRUGS),
        *_unmatched(results, "codes", "diagnoses", UNMATCHED_CODES),
    ]


def _test_results(results: StudyResults) -> list[Block]:
    found = readings(results.db, results.study.outcome.organism, results.study.outcome.screens)
    rows = []
    for reading, alike in found.groupby("reading"):
        quoted = alike[alike.quotable].nlargest(MOST_LISTED, "rows", keep="first")
        rows.append([sentence_case(str(reading))])
        rows += [[row.test, row.result, row.by, count(row.rows)] for row in quoted.fillna("").itertuples()]
        if rest := alike.rows.sum() - quoted.rows.sum():
            rows.append(["Rarer wordings, and free text", "", "", count(rest)])
    note = (
        "Only the positive results make cases. The tests under “Not counted” have positive results too, but were taken "
        "to be for something else: check that none of them is a test for the outcome. Every wording is listed in "
        f"data/{results.study.name}/{results.outputs.microbiology_readings.name}."
    )
    columns = ["Test", "Result", "Read by", "Results"]
    return [Table("test_readings", "How tests were read", columns, rows, note, text_columns=3)] if rows else []


def _unmatched(results: StudyResults, kind: str, table: str, query: str) -> list[Block]:
    if table not in results.provenance.tables:
        return []
    names = results.db.sql(query).df()
    if names.empty:
        return [f"The vocabulary matched every row of {table}."]
    missed = names.rows.sum()
    part = "" if is_hidden(missed) else f" ({share(missed, results.provenance.tables[table].kept, 2)})"
    text = f"The vocabulary did not match {count(missed)} rows of {table}{part}."
    rows = [[row.name, count(row.rows)] for row in names[names.patients > FEW].head(MOST_LISTED).itertuples()]
    note = f"These are the commonest, among those that more than {FEW} patients have."
    listing = Table(f"unmatched_{kind}", f"Unmatched {kind}", ["As written", "Rows"], rows, note)
    return [text, Collapsible(f"Unmatched {kind}, by frequency", [listing])] if rows else [text]
