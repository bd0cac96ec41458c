"""The period that an extract covers. A few admissions with mistyped dates do not stretch it."""

from datetime import datetime

from wardrisk.database import Connection

# An admission counts if it lies within reach of the bulk of them. The last three do not count either if they follow a
# silence of over two days that is three times as long as any among the hundred admissions before.
SPAN = """
    WITH times AS (SELECT admit_time FROM ({admissions}) WHERE admit_time NOTNULL),
    bulk AS (SELECT quantile_disc(admit_time, [0.01, 0.03, 0.97, 0.99]) AS q FROM times),
    within_reach AS (
        SELECT admit_time FROM times, bulk
        WHERE admit_time BETWEEN q[1] - 5 * (q[2] - q[1]) - INTERVAL 7 DAY
            AND q[4] + 5 * (q[4] - q[3]) + INTERVAL 7 DAY),
    latest AS (
        SELECT admit_time, row_number() OVER newest_first AS place,
            epoch(admit_time) - epoch(lead(admit_time) OVER newest_first) AS silence
        FROM (SELECT DISTINCT admit_time FROM within_reach ORDER BY admit_time DESC LIMIT 104)
        WINDOW newest_first AS (ORDER BY admit_time DESC)),
    usual AS (SELECT max(silence) AS longest FROM latest WHERE place > 3 HAVING count(silence) = 100),
    first_stray AS (
        SELECT min(admit_time) AS stray FROM latest, usual
        WHERE place <= 3 AND silence > greatest(2 * 86400, 3 * longest))
    SELECT min(admit_time) AS first_admission, max(admit_time) AS last_admission
    FROM within_reach, first_stray WHERE stray ISNULL OR admit_time < stray"""


def extract_span(db: Connection) -> tuple[datetime, datetime]:
    """Return the times of the first admission and the last."""
    return db.sql(SPAN.format(admissions="FROM admissions")).fetchall()[0]
