import pyarrow.parquet as pq

from wardrisk.database import connect
from wardrisk.sources.cleaning.parquet import ROW_GROUP, write_in_order

EVEN = {
    "whole": "SELECT n, (n % 7)::VARCHAR AS text FROM range(0, 600000, 2) numbers(n) ORDER BY n",
    "sifted": """SELECT n, (n % 7)::VARCHAR AS text FROM (FROM range(600000) numbers(n) ORDER BY n)
        QUALIFY row_number() OVER () % 2 = 1""",
}


def test_equal_rows_give_equal_bytes_however_they_arrive(tmp_path):
    with connect(tmp_path) as db:
        for threads in (1, 4):
            db.execute(f"SET threads = {threads}")
            for name, query in EVEN.items():
                assert write_in_order(db, query, tmp_path / f"{name}{threads}.parquet") == 300_000 > 2 * ROW_GROUP

    assert len({path.read_bytes() for path in tmp_path.glob("*.parquet")}) == 1
    assert pq.read_table(tmp_path / "sifted4.parquet")["n"].to_pylist() == list(range(0, 600_000, 2))
