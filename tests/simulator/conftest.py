import duckdb
import pytest

from wardrisk.settings.simulator import Simulator
from wardrisk.simulator.hospital import simulate

OUTCOMES = """
CREATE TABLE positives AS
SELECT admission_id, min(time) AS time FROM microbiology
WHERE test ILIKE '%diff%' AND test NOT LIKE '%GDH%' AND lower(result) IN ('positive', 'detected') GROUP BY ALL;

CREATE TABLE injuries AS SELECT admission_id, min(time) AS time FROM wounds WHERE stage <> '1' GROUP BY ALL;

CREATE TABLE judged AS
SELECT r.*, a.age, o.time AS outcome_time, date_diff('hour', admit_time, r.time) AS hour,
    o.time IS NOT NULL AND (r.outcome = o.outcome OR o.time <= r.time + INTERVAL 7 DAY) AS happened
FROM true_risks r JOIN admissions a USING (admission_id)
LEFT JOIN (SELECT *, 'cdiff' AS outcome FROM positives UNION ALL SELECT *, 'pressure_ulcer' FROM injuries) o
    ON o.admission_id = r.admission_id AND starts_with(r.outcome, o.outcome)
WHERE admit_time < (SELECT max(admit_time) FROM admissions) - INTERVAL 95 DAY;  -- ended, however long they were
"""


class Records:
    """A simulated hospital to query, with its outcomes found from the tables alone."""

    def __init__(self, **settings):
        hospital = simulate(Simulator(**settings))
        self.db = duckdb.connect()
        for name, table in {**hospital.tables, "true_risks": hospital.true_risks}.items():
            self.db.register(name, table)
        self.db.execute(OUTCOMES)

    def row(self, query):
        return self.db.sql(query).fetchall()[0]

    def value(self, query):
        return self.row(query)[0]

    def column(self, query):
        return [row[0] for row in self.db.sql(query).fetchall()]

    def count(self, query):
        return self.value(f"SELECT count(*) FROM ({query})")


@pytest.fixture(scope="session")
def records():
    return Records


@pytest.fixture(scope="session")
def demo():
    return Records()
