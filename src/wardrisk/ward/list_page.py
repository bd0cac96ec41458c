"""The ward list as a page: one sheet for each unit, which a charge nurse can read without the others."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import pandas as pd

from wardrisk.cohort.census import SCORED
from wardrisk.cohort.outcomes import outcome_of
from wardrisk.report.formats import short_percent
from wardrisk.report.page import TEMPLATES, script_hash
from wardrisk.ward.stored import StoredModel
from wardrisk.ward.ward_list import WardList

NO_UNIT = "No unit recorded"
NEW, MOVED_IN, PENDING = "New high risk", "Moved in", "Test pending"
MAX_BEDS_NAMED = 12  # in one line of a sheet's heading; more are counted

# A time without an offset is read on the reader's own clock.
EXPIRY_SCRIPT = """
const root = document.documentElement;
const check = () => root.classList.toggle("expired", new Date() >= new Date(root.dataset.expires));
check();
setInterval(check, 10000);
addEventListener("beforeprint", check);
"""


@dataclass(frozen=True)
class Line:
    """One patient, as text."""

    bed: str
    patient_id: str
    risk: str  # empty if the patient was not scored
    high_risk: bool
    tags: list[str]
    why: str  # the reasons for the risk, or why there is none
    as_of: str  # the index time, if it is not the list's own
    warning: str


@dataclass(frozen=True)
class UnitSheet:
    unit: str
    anchor: str
    high_risk: int
    in_brief: str
    summary: str
    warning: str  # what every scored patient here has in common
    facts: list[tuple[str, str]]  # a label, and the beds to which it applies
    patients: list[Line]


def list_page(ward_list: WardList, stored: StoredModel, timezone: str | None = None) -> str:
    study, patients = stored.facts.study, ward_list.patients.fillna({"unit": NO_UNIT, "bed": ""})
    outcome = outcome_of(study)
    known = f"Known {outcome.noun}"
    units = sorted(patients.groupby("unit"), key=lambda unit: (unit[1].risk.isna().all(), natural_order(unit[0])))
    anchors = _anchors([str(unit) for unit, _ in units])
    page = {
        "title": study.title.partition(", predicted")[0],
        "at": ward_list.at,
        "expires": ward_list.expires.replace(tzinfo=ZoneInfo(timezone) if timezone else None),
        "synthetic": ward_list.synthetic,
        "breach": ward_list.breach,
        "summary": _summary(patients, "in hospital"),
        "meaning": f"The risk is of {outcome.in_words}. High means {short_percent(stored.model.threshold)} or more.",
        "sheets": [_sheet(str(unit), anchors[str(unit)], rows, ward_list, known) for unit, rows in units],
        "strong_tags": [NEW, known],
        "actions": " ".join(f"{action.rstrip('.')}." for action in study.actions),
        "caveats": _caveats(ward_list, stored),
        "model": f"Model {stored.facts.name}, version {ward_list.version}.",
    }
    template = TEMPLATES.get_template("ward_list.html")
    return template.render(page=page, script=EXPIRY_SCRIPT, script_hash=script_hash(EXPIRY_SCRIPT))


def _sheet(unit: str, anchor: str, rows: pd.DataFrame, ward_list: WardList, known: str) -> UnitSheet:
    high_risk, new = int(rows.high_risk.sum()), int(rows.new.sum())
    warnings = rows.warnings[rows.status == SCORED].tolist()  # a list for each scored patient
    shared = [text for text in warnings[0] if all(text in own for own in warnings)] if len(warnings) > 1 else []
    tags = {NEW: rows.new, known: rows.has_outcome, MOVED_IN: rows.moved_in, PENDING: rows.test_pending}
    facts = [(label, _beds(rows.bed[has])) for label, has in tags.items() if label != PENDING or has.any()]
    for status, beds in rows.bed[(rows.status != SCORED) & ~rows.has_outcome].groupby(rows.status):
        facts.append((f"Not scored ({status[:1].lower()}{status[1:]})", _beds(beds)))

    lines, records = [], list(rows.itertuples())
    tagged = {label: has.tolist() for label, has in tags.items()}
    for position in _reading_order(rows):
        row: Any = records[position]
        is_scored = row.status == SCORED
        lines.append(
            Line(
                bed=row.bed,
                patient_id=row.patient_id if pd.notna(row.patient_id) else "",
                risk=percent(row.risk) if is_scored else "",
                high_risk=is_scored and bool(row.high_risk),
                tags=[label for label, has in tagged.items() if has[position]],
                why=row.reasons if is_scored else row.status,
                as_of=_as_of(row.index_time, ward_list.round) if is_scored else "",
                warning=_sentences([text for text in row.warnings if text not in shared]),
            )
        )
    in_brief = f"{high_risk} high risk" + f", {new} new" * bool(new) if warnings else "nobody scored"
    return UnitSheet(unit, anchor, high_risk, in_brief, _summary(rows, "here"), _sentences(shared), facts, lines)


def _reading_order(rows: pd.DataFrame) -> list[int]:
    """Scored patients come first, by falling risk, then known cases, then the others by bed."""
    keys = list(zip(-rows.risk.fillna(-1), ~rows.has_outcome, map(natural_order, rows.bed), strict=True))
    return sorted(range(len(rows)), key=keys.__getitem__)


def _summary(rows: pd.DataFrame, where: str) -> str:
    scored, high_risk = int((rows.status == SCORED).sum()), int(rows.high_risk.sum())
    patients = f"{len(rows):,} {'patient' if len(rows) == 1 else 'patients'} {where}"
    return f"{patients}: {high_risk:,} high risk, {scored - high_risk:,} lower risk, {len(rows) - scored:,} not scored."


def _beds(beds: pd.Series) -> str:
    if beds.empty:
        return "none"
    if len(beds) > MAX_BEDS_NAMED or not beds.all():
        return "1 patient" if len(beds) == 1 else f"{len(beds):,} patients"
    return ("bed " if len(beds) == 1 else "beds ") + ", ".join(sorted(beds, key=natural_order))


def _caveats(ward_list: WardList, stored: StoredModel) -> list[str]:
    study, previous = stored.facts.study, ward_list.previous
    caveats = [
        "A patient who is not scored may still be at high risk.",
        "The reasons are linked to the risk but not shown to cause it, so do not stop a treatment for them.",
        not study.daily and f"Each risk uses what was known {study.index_in_words}, and nothing since.",
        f"New means since the list of {previous:%a %d %b, %H:%M}." if previous else "There is no earlier list.",
        study.caveat,
        *ward_list.notices,
    ]
    return [caveat for caveat in caveats if caveat]


def _as_of(index_time: datetime, round_time: datetime) -> str:
    return "" if index_time == round_time else f"{index_time:%a %d %b, %H:%M}"


def _sentences(texts: list[str]) -> str:
    return " ".join(f"{text}." for text in texts)


def _anchors(units: list[str]) -> dict[str, str]:
    """Make each anchor from the unit's name, so that a bookmark opens the same unit on every day's list.

    >>> _anchors(["MICU 1", "4 West", "4/West"])
    {'4 West': 'unit-4-west', '4/West': 'unit-4-west-', 'MICU 1': 'unit-micu-1'}
    """
    anchors: dict[str, str] = {}
    for unit in sorted(units):
        anchor = "unit-" + re.sub(r"\W+", "-", unit.lower())
        while anchor in anchors.values():
            anchor += "-"
        anchors[unit] = anchor
    return anchors


def natural_order(name: object) -> str:
    """
    >>> sorted(["Medicine 10", "medicine 2"], key=natural_order)
    ['medicine 2', 'Medicine 10']
    """
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), str(name).lower())


def percent(risk: float) -> str:
    """
    >>> percent(0.0001), percent(0.0312)
    ('<0.1%', '3.1%')
    """
    return "<0.1%" if risk < 0.0005 else f"{risk:.1%}"
