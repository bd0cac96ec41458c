"""Finds the midnights that stand for a date. Read as times, they would show the afternoon's results that morning."""

from wardrisk.database import Connection

MANY_DAYS = 5  # with nothing but midnights, one after another among the days that have records
MANY_STAYS = 5  # in a run of one name. Fewer may be patients who truly get a rare drug at midnight
SAMPLED_MINUTES = 32  # the first look reads the times at this step: midnight, 08:00, 16:00 and 42 others

# `stays` has one of 64 bits set for each stay with a midnight, which counts a few stays without keeping a list of them.
DAYS = """
    SELECT part, spelling, time::DATE AS day, bool_or(time::TIME != '00:00') AS clocked,
        bool_or(time::TIME = '00:00') AS has_midnight,
        bit_or(if(time::TIME = '00:00', 1::UBIGINT << (stay % 64)::UBIGINT, 0)) AS stays
    FROM ({rows}) GROUP BY ALL"""

# A run of midnights is looked for in the whole table, in each of its parts, and for each name in both. A null `of_part`
# or `of_name` means all of them. A name that never has a clock time counts however few its days are.
# The days on which the clock times stop and start again have both kinds of record, so they are included.
DATES = f"""
    CREATE OR REPLACE TABLE {{dates}} AS
    WITH scoped AS MATERIALIZED (
        SELECT *, unnest([part, part, NULL, NULL]) AS of_part, unnest([name, NULL, name, NULL]) AS of_name
        FROM days_seen JOIN ({{names}}) USING (spelling)),
    scope_days AS (
        SELECT of_part, of_name, day, bool_or(clocked) AS clocked, bit_or(stays) AS stays FROM scoped GROUP BY ALL),
    numbered AS (
        SELECT *, count_if(clocked) OVER (PARTITION BY of_part, of_name ORDER BY day) AS run,
            bool_or(clocked) OVER (PARTITION BY of_part, of_name) AS ever_clocked
        FROM scope_days),
    in_runs AS (
        FROM numbered WHERE NOT clocked
        WINDOW this_run AS (PARTITION BY of_part, of_name, run)
        QUALIFY (count(*) OVER this_run >= {MANY_DAYS} OR (of_part ISNULL AND of_name NOTNULL AND NOT ever_clocked))
            AND (of_name ISNULL OR bit_count(bit_or(stays) OVER this_run) >= {MANY_STAYS})),
    widened AS (SELECT of_part, of_name, unnest([day - 1, day, day + 1]) AS day FROM in_runs)
    SELECT DISTINCT of_name, part, spelling, day::TIMESTAMP AS midnight
    FROM scoped SEMI JOIN widened ON scoped.day = widened.day
        AND scoped.of_part IS NOT DISTINCT FROM widened.of_part AND scoped.of_name IS NOT DISTINCT FROM widened.of_name
    WHERE has_midnight"""


def is_date(db: Connection, time: str, rows: str, named_by: str | None, dates: str) -> str | None:
    """Return SQL for whether `time` is a date written as midnight, or None if it never is.

    `rows` is a FROM clause over `staged`, with a WHERE. `named_by` is the column that names a row's test or drug, if
    the table has one. The SQL reads the table `dates`, which this function makes.

    The first look reads every midnight but only a sample of the clock times, which usually shows that there is no run.
    More clock times can only break a run. So a second look reads them all for the names that are still in doubt.
    """
    names = f"SELECT spelling, {f'{named_by}_text' if named_by else 'NULL::VARCHAR'} AS name FROM spellings"
    stay = "coalesce(stay, hash(patient_id))" if named_by else "0"  # some records name only their patient
    every_row = f"SELECT part, spelling, {stay} AS stay, {time} AS time {rows}"
    find_dates = DATES.format(dates=dates, names=names)

    first_look = f"{every_row} AND epoch_us({time}) % {SAMPLED_MINUTES * 60_000_000} = 0"
    db.execute(f"CREATE OR REPLACE TABLE days_seen AS {DAYS.format(rows=first_look)}")
    if not db.execute(find_dates).fetchall()[0][0]:
        return None

    in_doubt = db.sql(f"SELECT DISTINCT of_name FROM {dates}").fetchall()
    of_those_names = f"spelling IN (SELECT spelling FROM ({names}) WHERE name IN (SELECT of_name FROM {dates}))"
    second_look = every_row if (None,) in in_doubt else f"{every_row} AND {of_those_names}"
    db.execute(f"INSERT INTO days_seen {DAYS.format(rows=second_look)}")
    if not db.execute(find_dates).fetchall()[0][0]:
        return None
    return f"({time} NOTNULL AND (part, staged.spelling, {time}) IN (SELECT (part, spelling, midnight) FROM {dates}))"
