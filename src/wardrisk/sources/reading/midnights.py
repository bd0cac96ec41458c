"""Finds the midnights that stand for a date. Read as times, they would show the afternoon's results that morning."""

from wardrisk.database import Connection

MANY_DAYS = 5  # with nothing but midnights, one after another among the days that have records

# A run of such days is looked for within each part of a table, and across all of them, since a part may hold one day.
# The days on which the clock times stop and start again have both kinds of record, so they are included.
DATES = f"""
    CREATE OR REPLACE TABLE {{name}} AS
    WITH days AS MATERIALIZED (
        SELECT part, time::DATE AS day, bool_or(time::TIME != '00:00') AS clocked FROM ({{rows}}) GROUP BY ALL),
    scopes AS (FROM days UNION ALL SELECT NULL, day, bool_or(clocked) FROM days GROUP BY day),
    numbered AS (SELECT *, count_if(clocked) OVER (PARTITION BY part ORDER BY day) AS run FROM scopes),
    in_runs AS (FROM numbered WHERE NOT clocked QUALIFY count(*) OVER (PARTITION BY part, run) >= {MANY_DAYS}),
    widened AS (SELECT part AS of_part, unnest([day - 1, day, day + 1]) AS day FROM in_runs)
    SELECT DISTINCT part, day::TIMESTAMP AS midnight FROM widened JOIN days USING (day)
    WHERE of_part ISNULL OR of_part = part"""


def is_date(db: Connection, time: str, rows: str, name: str) -> str | None:
    """Return SQL for whether `time` is a date written as midnight, or None if it never is.

    `rows` begins with FROM. The SQL reads the table `name`, which this makes.
    """
    if not db.execute(DATES.format(name=name, rows=f"SELECT part, {time} AS time {rows}")).fetchall()[0][0]:
        return None
    return f"({time} NOTNULL AND (part, {time}) IN (SELECT (part, midnight) FROM {name}))"
