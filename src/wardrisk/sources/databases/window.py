"""Lets scoring copy only recent patients' rows, by skipping those of patients who went home before a given day.

Cleaning filters the rows again, so copying too many does no harm. A row is skipped only where that is certainly safe:
any date or identifier that the database cannot match as it is written counts as recent.
"""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from wardrisk.sources.databases.layouts import Layout
from wardrisk.sources.reading.folders import plain

MARGIN = timedelta(days=2)  # covers any time zone, and a discharge that has a date but no time
STILL_A_PATIENT = "32220"  # OMOP's type for an open visit, whose end date means nothing

Column = sa.ColumnElement[Any]


def recent_rows(tables: Mapping[str, sa.Table], table: str, layout: Layout, since: datetime) -> Column:
    """Return the condition that a table's rows must meet for scoring to need them."""
    if table not in layout.own_patient_only:
        return sa.true()
    names_stays = _column(tables[table], layout.name_of(table, "admission_id")) is not None
    key = "admission_id" if names_stays and not layout.patient_on_every_row else "patient_id"
    own = _column(tables[table], layout.name_of(table, key))
    gone = _long_gone(tables[layout.stays].alias(), layout, key, since)
    if own is None or gone is None:
        return sa.true()
    stays_behind = gone.c.id == _text(own)
    if units_name := layout.own_patient_only[table]:
        if (units := _column(tables[table], units_name)) is None:
            return sa.true()
        stays_behind &= _text(units).not_in(["0", " "]) & (_text(units) > "")
    return ~sa.exists().where(stays_behind)


def _long_gone(stays: sa.FromClause, layout: Layout, key: str, since: datetime) -> sa.Subquery | None:
    """Select the `key` of each stay of the patients who have not been in hospital since then."""
    roles = (key, "patient_id", "admit_time", "discharge_time")
    wanted, patient, admitted, discharged = (_column(stays, layout.name_of(layout.stays, role)) for role in roles)
    if wanted is None or patient is None or admitted is None or discharged is None:
        return None
    day = f"{since - MARGIN:%Y-%m-%d}"
    is_over = _is_before(admitted, day) & _is_before(discharged, day)
    if (visit_type := _column(stays, "visit_type_concept_id")) is not None:
        is_over &= sa.func.coalesce(_text(visit_type), "") != STILL_A_PATIENT
    is_recent = sa.func.max(sa.case((is_over, 0), else_=1)).over(partition_by=sa.func.trim(_text(patient)))
    judged = sa.select(_text(wanted).label("id"), is_recent.label("is_recent")).subquery()
    return sa.select(judged.c.id).group_by(judged.c.id).having(sa.func.max(judged.c.is_recent) == 0).subquery()


def _column(table: sa.FromClause, name: str) -> Column | None:
    return next((column for column in table.c if plain(column.name) == plain(name)), None)


def _text(column: Column) -> Column:
    return sa.cast(column, sa.String(255))


def _is_before(column: Column, day: str) -> Column:
    """Compare as text, which works for typed times and for ISO dates in a text column. Early years mean no date."""
    date = sa.cast(column, sa.String(255))
    return date.like("____-__-__%") & (date > "1971") & (date < day)
