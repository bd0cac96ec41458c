"""Faults in one patient's records. None of them ever stops the list."""

from datetime import datetime

from wardrisk.database import Connection
from wardrisk.ward.checks.fault import Fault

# A problem with no stay of its own, or with a stay that was set aside, belongs to the patient's present stay.
PROBLEMS = """
    WITH problems AS (
        SELECT admission_id, patient_id, table_name, problem, time, set_aside_stay FROM record_problems
        UNION ALL
        SELECT NULL, patient_id, 'microbiology', 'A test result could not be read', time, false FROM unread_results
        UNION ALL
        SELECT admission_id, NULL, 'locations', 'No bed is recorded now, so the patient may have left', NULL, false
        FROM locations SEMI JOIN census USING (admission_id)
        GROUP BY admission_id HAVING max(coalesce(end_time, $at)) < $at - INTERVAL 4 HOUR
    )
    SELECT table_name, problem, admission_id, coalesce(time, '1900-01-01') AS time FROM problems
    WHERE admission_id IN (SELECT admission_id FROM admissions SEMI JOIN census USING (patient_id))
    UNION ALL
    SELECT table_name, problem, census.admission_id, if(set_aside_stay OR time IS NULL, '1900-01-01', time)
    FROM problems JOIN census USING (patient_id)
    WHERE (problems.admission_id IS NULL OR set_aside_stay)
      AND (set_aside_stay OR coalesce(time, $at) >= admit_time - INTERVAL 365 DAY)
"""


def one_patients_faults(db: Connection, tables: list[str], at: datetime) -> list[Fault]:
    """Find the listed patients' records that were set aside or could not be read."""
    problems = db.execute(PROBLEMS, {"at": at}).df()
    return [
        Fault(str(table), str(problem).removesuffix("."), rows[["admission_id", "time"]])
        for (table, problem), rows in problems[problems.table_name.isin(tables)].groupby(["table_name", "problem"])
    ]
