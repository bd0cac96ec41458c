"""What each microbiology result in the records says about a study's organism."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from wardrisk.database import Connection
from wardrisk.sources.wordings import Question, UnreadWordings, comparable, wordings_in
from wardrisk.vocabulary.plain_results import ResultReader

MOST_PATIENTS_UNNAMED = 12  # a wording seen in no more patients than this stays under data/

DISTINCT_RESULTS = "SELECT test, result, count(*) FROM microbiology GROUP BY ALL ORDER BY ALL"
UNREAD_RESULTS = """
    CREATE OR REPLACE TABLE unread_results AS
    SELECT m.admission_id, m.patient_id, m.time, m.known_at
    FROM microbiology m JOIN organism_tests USING (test, result) WHERE reading = 'unread'
"""
READINGS = """
    SELECT m.test, if(reading = 'not counted', 'any positive', m.result) AS result, reading, "by", count(*) AS rows,
        count(DISTINCT patient_id) AS patients, bool_and(is_plain) AND patients > $few AS quotable
    FROM microbiology m JOIN decisions d ON m.test = d.test AND m.result IS NOT DISTINCT FROM d.result
    GROUP BY 1, 2, 3, 4 ORDER BY reading = 'not counted', 1, rows DESC, 2, 4
"""


def add_organism_tests(db: Connection, organism: Sequence[str], screens: Sequence[str]) -> None:
    """Add `organism_tests`, which reads each test and result that concerns the organism, and `unread_results`."""
    reader = ResultReader(organism, screens, wordings_in(db))
    pairs = db.sql(DISTINCT_RESULTS).fetchall() if organism else []
    rows = [(test, result, reader.read(test, result).reading) for test, result, _ in pairs]
    ours = pd.DataFrame([row for row in rows if row[2] != "other"], columns=["test", "result", "reading"])
    db.register("ours", ours)
    db.execute("CREATE OR REPLACE TABLE organism_tests AS SELECT COLUMNS(*)::VARCHAR FROM ours")
    db.unregister("ours")
    db.execute(UNREAD_RESULTS)


def require_read(db: Connection, organism: Sequence[str], screens: Sequence[str]) -> None:
    """Stop, with a question for each test and result that `add_organism_tests` left unread."""
    if not len(db.table("unread_results")):
        return
    reader = ResultReader(organism, screens, wordings_in(db))
    rows: Counter[tuple[str, str, str]] = Counter()
    for test, result, count in db.sql(DISTINCT_RESULTS).fetchall():
        for kind in reader.read(test, result).ask:
            wording = (test, "") if kind == "test" else (result, test)
            rows[kind, comparable(wording[0]), comparable(wording[1])] += count
    raise UnreadWordings(Question(kind, text, count, test, organism[0]) for (kind, text, test), count in rows.items())


def readings(db: Connection, organism: Sequence[str], screens: Sequence[str]) -> pd.DataFrame:
    """Count the rows and patients of each test and result, by how it was read and by whom: wardrisk or the site.

    A test whose positive results are not the outcome has one row, whose reading is "not counted". Only rows that are
    `quotable` may leave data/: the others are rare, or may hold free text.
    """
    reader = ResultReader(organism, screens, wordings_in(db))
    rows: list[tuple[str, str | None, str, str, bool]] = []
    for test, text, _ in db.sql(DISTINCT_RESULTS).fetchall() if organism else []:
        decision, result = reader.read(test, text), reader.result(text or "")
        by = "site" if decision.by_site else "wardrisk"
        if decision.reading != "other":
            rows.append((test, text, decision.reading, by, result.verdict is not None))
        elif result.may_be_positive or result.concerns_organism:
            rows.append((test, text, "not counted", by, True))
    types = {"test": "str", "result": "str", "reading": "str", "by": "str", "is_plain": "bool"}
    db.register("decisions", pd.DataFrame(rows, columns=list(types)).astype(types))
    counted = db.execute(READINGS, {"few": MOST_PATIENTS_UNNAMED}).df()
    db.unregister("decisions")
    return counted
