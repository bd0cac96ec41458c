import pyarrow.parquet as pq
import pytest

from wardrisk.database import connect
from wardrisk.sources.cleaning import parquet
from wardrisk.sources.cleaning.parquet import ROW_GROUP, sorted_rows, write_distinct

EVEN = {
    "whole": "SELECT n, (n % 7)::VARCHAR AS text, 1 AS one FROM range(0, 600000, 2) numbers(n)",
    "sifted and repeated": """SELECT n // 2 * 2 AS n, (n // 2 * 2 % 7)::VARCHAR AS text, 1 AS one
        FROM (FROM range(900000) numbers(n) ORDER BY hash(n)) WHERE n < 600000""",
}
# Each column has few values, and nulls, so that rows tie in their first columns and some are repeated.
TIED = """
    SELECT nullif(hash(n, {seed}) % 4, 0)::INTEGER AS stay, nullif(hash(n + 1e4) % 3, 0)::VARCHAR AS text,
        [NULL, 'b', 'a'][(hash(n + 2e4) % 3)::INTEGER + 1]::ENUM('a', 'b') AS name,
        nullif(hash(n + 3e4) % 4, 0) - 2.5::DOUBLE AS value, [NULL, 'é', 'z'][(hash(n + 4e4) % 3)::INTEGER + 1] AS word
    FROM range(600) numbers(n)"""


def test_equal_rows_give_equal_bytes_however_they_arrive(tmp_path):
    with connect(tmp_path) as db:
        for threads in (1, 4):
            db.execute(f"SET threads = {threads}")
            for name, query in EVEN.items():
                written = write_distinct(sorted_rows(db, query), tmp_path / f"{name}{threads}.parquet")
                assert written == 300_000 > 2 * ROW_GROUP

    assert len({path.read_bytes() for path in tmp_path.glob("*.parquet")}) == 1
    assert pq.read_table(tmp_path / "whole4.parquet")["n"].to_pylist() == list(range(0, 600_000, 2))


@pytest.mark.parametrize("rows_a_batch", [1, 7, 50, 1000])
def test_rows_are_written_as_duckdb_would_order_the_distinct_ones(tmp_path, monkeypatch, rows_a_batch):
    monkeypatch.setattr(parquet, "ROW_GROUP", rows_a_batch)
    query = TIED.format(seed=rows_a_batch)
    with connect(tmp_path) as db:
        expected = db.sql(f"SELECT DISTINCT * FROM ({query}) ORDER BY ALL").fetchall()
        write_distinct(sorted_rows(db, query), tmp_path / "rows.parquet")

    assert 100 < len(expected) < 600
    assert [tuple(row.values()) for row in pq.read_table(tmp_path / "rows.parquet").to_pylist()] == expected
