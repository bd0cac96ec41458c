"""The period that an extract covers."""

from datetime import datetime

from wardrisk.database import Connection

# An admission counts if it lies within reach of the bulk of them, so that a mistyped year does not stretch the period.
SPAN = """
    WITH bulk AS (SELECT quantile_disc(admit_time, [0.01, 0.03, 0.97, 0.99]) AS q FROM admissions)
    SELECT min(admit_time), max(admit_time) FROM admissions, bulk
    WHERE admit_time BETWEEN q[1] - 5 * (q[2] - q[1]) - INTERVAL 7 DAY AND q[4] + 5 * (q[4] - q[3]) + INTERVAL 7 DAY
"""


def extract_span(db: Connection) -> tuple[datetime, datetime]:
    """The first admission and the last."""
    return db.sql(SPAN).fetchall()[0]
