"""Parquet whose bytes depend on the rows alone. DuckDB's own writer ends a row group where a thread's share ends."""

from pathlib import Path

from wardrisk.database import STREAM_AHEAD, Connection

ROW_GROUP = 122_880
SORTED_BY = ["admission_id"]  # with its range stored, a reader of some stays can skip the other row groups


def write_in_order(db: Connection, query: str, path: Path) -> int:
    """Write the rows of an ordered query, and count them."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    db.execute(f"SET preserve_insertion_order = true; SET enable_progress_bar = false; {STREAM_AHEAD}")
    batches = db.sql(query).to_arrow_reader(ROW_GROUP)
    texts = [column.name for column in batches.schema if pa.types.is_string(column.type)]
    rows, waiting = 0, pa.Table.from_batches([], batches.schema)
    with (
        path.open("wb") as file,
        ParquetWriter(
            file, batches.schema, use_dictionary=texts, write_statistics=SORTED_BY, store_schema=False
        ) as writer,
    ):
        for batch in batches:
            rows += len(batch)
            waiting = pa.concat_tables([waiting, pa.Table.from_batches([batch])])
            while len(waiting) >= ROW_GROUP:
                writer.write_table(waiting[:ROW_GROUP].combine_chunks())
                waiting = waiting[ROW_GROUP:]
        if len(waiting):
            writer.write_table(waiting.combine_chunks())
    return rows
