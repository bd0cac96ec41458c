"""A hospital of a few rows, written as a case would be told, that goes through the real cleaning and queries."""

from collections import defaultdict
from contextlib import contextmanager
from functools import cache
from itertools import count
from pathlib import Path

import pandas as pd
import pyarrow as pa

from wardrisk.cohort.census import patients_in_hospital
from wardrisk.cohort.cohort import check_records, select_cohort
from wardrisk.cohort.eligibility import add_index_rows, add_stays
from wardrisk.cohort.lookups import add_lookups
from wardrisk.commands.compose import compose_settings
from wardrisk.commands.overrides import parsed
from wardrisk.database import connect, literal
from wardrisk.features.extract import Extraction
from wardrisk.features.groups import groups_of
from wardrisk.settings.source import Source
from wardrisk.sources.load import write_tables
from wardrisk.sources.schema import BRADEN_SUBSCALES, open_tables
from wardrisk.vocabulary.vocabulary import Vocabulary
from wardrisk.ward.records import rewind

CONF = Path(__file__).parents[1] / "conf"
EVERY_KIND = ("pressure_ulcer", "study.models=[braden,logistic,network,gradient_boosting]")
vocabulary = cache(Vocabulary.load)


@cache
def study_named(words):
    name, *overrides = words.split()
    return compose_settings(name, {"study": name} | parsed(overrides), CONF).study


@contextmanager
def opened(tables, study, folder):
    write_tables(Source(name="tables"), folder / "tables", given=tables)
    with connect(folder) as db:
        provenance = open_tables(db, folder / "tables")
        add_lookups(db, study.outcome, vocabulary())
        yield db, provenance


class Hospital:
    vocabulary = property(lambda self: vocabulary())

    def __init__(self, folder):
        self.rows = defaultdict(list)
        self._folders = (folder / str(number) for number in count())

    def admit(self, stay, at, until="2024-03-20 12:00", patient=None, age=60, **others):
        self._add(
            "admissions", stay, patient_id=patient or f"P{stay}", admit_time=at, discharge_time=until, age=age, **others
        )

    def move(self, stay, unit, at, until=None):
        self._add("locations", stay, unit=unit, start_time=at, end_time=until, icu="ICU" in unit)

    def lab(self, stay, name, flag, time, result_time=None):
        self._add("labs", stay, name=name, flag=flag, time=time, result_time=result_time)

    def measure(self, stay, name, value, time, units=None, table="labs", **others):
        self._add(table, stay, name=name, value=value, time=time, units=units, **others)

    def give(self, stay, name, time, route=None):
        self._add("medications", stay, name=name, time=time, route=route)

    def code(self, stay, code, system="icd9", rank=2, present_on_admission=None):
        self._add("diagnoses", stay, code=code, system=system, rank=rank, present_on_admission=present_on_admission)

    def procedure(self, stay, code, time=None):
        self._add("procedures", stay, code=code, system="icd9", time=time)

    def test(self, stay, result, time, result_time=None, test="C. difficile PCR", patient=None, **others):
        times = {"time": time, "result_time": result_time}
        self._add("microbiology", stay, test=test, result=result, patient_id=patient, **times, **others)

    def event(self, stay, name, time, value=None, result_time=None):
        self._add("events", stay, name=name, time=time, value=value, result_time=result_time)

    def wound(self, stay, stage, time):
        self._add("wounds", stay, stage=stage, time=time)

    def braden(self, stay, time, *scores):
        self._add("braden", stay, time=time, **dict(zip(BRADEN_SUBSCALES, scores, strict=True)))

    def cohort(self, study="cdiff"):
        """The cohort by admission, and the rules that removed any stay."""
        with self._opened(study) as (db, _):
            check_records(db, study_named(study))
            cohort, attrition = select_cohort(db, study_named(study))
        removed = attrition[attrition.removed > 0]
        return cohort.set_index("admission_id"), dict(zip(removed.rule, removed.removed, strict=True))

    def census(self, at, study="cdiff"):
        """The patients in hospital at a time, by admission, as the ward's list would have them."""
        at = pd.Timestamp(at).to_pydatetime()
        with self._opened(study) as (db, _):
            rewind(db, at)
            add_lookups(db, study_named(study).outcome, vocabulary())
            return patients_in_hospital(db, study_named(study), at).set_index("admission_id")

    def features(self, stay, at, study="cdiff"):
        with self._opened(study) as (db, provenance):
            add_stays(db, study_named(study))
            add_index_rows(db, f"SELECT {literal(stay)} AS admission_id, {literal(at)}::TIMESTAMP AS index_time")
            return Extraction(db, study_named(study), groups_of(study_named(study)), provenance).matrix().row(0)

    def _add(self, table, stay, **columns):
        self.rows[table].append({"admission_id": stay} | {k: v if v is None else str(v) for k, v in columns.items()})

    @property
    def tables(self):
        return {name: pa.table(pd.DataFrame(rows).astype("str")) for name, rows in self.rows.items()}

    def _opened(self, study):
        return opened(self.tables, study_named(study), next(self._folders))
