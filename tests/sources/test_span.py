from datetime import datetime

import duckdb

from wardrisk.sources.span import extract_span


def test_a_mistyped_year_does_not_stretch_the_extract():
    db = duckdb.connect()
    db.execute("""
        CREATE TABLE admissions AS
        SELECT unnest(generate_series(TIMESTAMP '2024-01-01', TIMESTAMP '2024-12-31', INTERVAL 6 HOUR)) AS admit_time;
        INSERT INTO admissions VALUES ('1924-05-01'), ('2025-05-01')
    """)

    assert extract_span(db) == (datetime(2024, 1, 1), datetime(2024, 12, 31))


def test_one_admission_a_few_days_after_the_rest_does_not_end_the_extract():
    db = duckdb.connect()
    db.execute("""
        CREATE TABLE admissions AS
        SELECT unnest(generate_series(TIMESTAMP '2024-01-01', TIMESTAMP '2024-12-31', INTERVAL 6 HOUR)) AS admit_time;
        INSERT INTO admissions VALUES ('2025-01-01'), ('2025-01-06')
    """)

    assert extract_span(db)[1] == datetime(2025, 1, 1)
