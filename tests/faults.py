"""The everyday faults of hospital records, injected into a simulated extract.

    clean = simulated_extract("2025-09-10 07:30", admissions=12_000)
    faulty = clean.with_fault(one_units_feeds_stop, seed=3)
    source = faulty.write(tmp_path)  # a FileSource
    faulty.touched  # the patients whose records the fault changed

A fault is a function of the extract, a random generator and any options. It replaces the tables that it changes and
never edits one in place, so one clean extract can be shared. The lists at the end group the faults by kind.
"""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from wardrisk.settings.simulator import Simulator
from wardrisk.settings.source import FileSource
from wardrisk.simulator.hospital import simulate

MINUTE, HOUR, DAY = pd.Timedelta(minutes=1), pd.Timedelta(hours=1), pd.Timedelta(days=1)
FEEDS = ("labs", "vitals", "medications")
PRIVATE_TEXT = "Called to Jane Roe MRN 4471902"  # part of every unread wording; no message may repeat it


@dataclass
class SimulatedExtract:
    tables: dict[str, pd.DataFrame]
    at: pd.Timestamp  # when it was pulled
    touched: frozenset[str] = frozenset()  # patient identifiers
    writers: dict = field(default_factory=dict)  # table -> function(rows, folder), for faults of the files themselves

    def with_fault(self, fault, seed=0, **options):
        faulty = replace(self, tables=dict(self.tables), writers=dict(self.writers))
        fault(faulty, np.random.default_rng(seed), **options)
        return faulty

    def write(self, folder):
        """Write a Parquet file for each table, or CSV where a fault lies in the file. Return the source."""
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        for table, rows in self.tables.items():
            if table in self.writers:
                self.writers[table](rows, folder)
            else:
                rows.to_parquet(folder / f"{table}.parquet", index=False)
        return FileSource(name="tables", path=str(folder))

    @property
    def in_hospital(self):
        """One row for each open stay, with its present unit and bed. Ask the clean extract, not a faulty one."""
        locations, admissions = self.tables["locations"], self.tables["admissions"]
        return locations[locations.end_time.isna()].merge(admissions[admissions.discharge_time.isna()])

    def touch(self, admission_ids):
        admissions = self.tables["admissions"]
        self.touched |= frozenset(admissions.patient_id[admissions.admission_id.isin(admission_ids)])

    def add(self, table, *rows):
        old = self.tables[table]
        new = pd.DataFrame(list(rows)).reindex(columns=old.columns).astype(old.dtypes)
        self.tables[table] = pd.concat([old, new], ignore_index=True)
        self.touch(new.admission_id)

    def drop(self, table, where):
        rows = self.tables[table]
        self.touch(rows.admission_id[where])
        self.tables[table] = rows[~where].reset_index(drop=True)

    def change(self, table, where, **values):
        rows = self.tables[table]
        self.touch(rows.admission_id[where])
        self.tables[table] = rows.assign(**{name: rows[name].mask(where, value) for name, value in values.items()})

    def rows_of(self, table, admission_id):
        return self.tables[table].admission_id == admission_id


@lru_cache(maxsize=4)
def simulated_extract(at, **settings):
    """The simulator's hospital as it stood at a time. `settings` are the simulator's, such as `admissions`."""
    tables = {}
    for name, table in simulate(Simulator(until=str(at), **settings)).tables.items():
        plain = pa.schema((column.name, getattr(column.type, "value_type", column.type)) for column in table.schema)
        tables[name] = table.cast(plain).to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype()}.get)
    return SimulatedExtract(tables, pd.Timestamp(at))


def _one_of(rows, rng):
    return rows.iloc[rng.integers(len(rows))]


def _a_patient(extract, rng, icu=False):
    """An adult who has lain in one bed for two days, in the ICU if that is asked for and there is one."""
    patients = extract.in_hospital
    settled = patients[(patients.age >= 18) & (patients.start_time < extract.at - 2 * DAY)]
    return _one_of(settled[settled.icu] if icu and settled.icu.any() else settled, rng)


def _present_spell(extract, patient):
    return extract.rows_of("locations", patient.admission_id) & extract.tables["locations"].end_time.isna()


def _admission(extract, patient):
    return extract.tables["admissions"][extract.rows_of("admissions", patient.admission_id)].iloc[0].to_dict()


def _add_stay(extract, patient, admit_time, discharge_time, unit, bed):
    """Give a patient another stay, numbered so that it sorts before the present one."""
    number = patient.admission_id.replace("-A", "-0")
    times = {"admit_time": admit_time, "discharge_time": discharge_time}
    extract.add("admissions", _admission(extract, patient) | times | {"admission_id": number})
    extract.add("locations", _spell(number, unit, bed, admit_time, discharge_time))


def _spell(admission_id, unit, bed, start, end, icu=False):
    return {"admission_id": admission_id, "unit": unit, "bed": bed, "start_time": start, "end_time": end, "icu": icu}


# Stays and beds. Each of these touches one patient who is in hospital.


def old_stay_never_discharged(extract, rng):
    patient = _a_patient(extract, rng)
    _add_stay(extract, patient, patient.admit_time - int(rng.integers(100, 400)) * DAY, pd.NaT, "Medicine 1", "99")


def old_stay_with_a_mistyped_discharge_year(extract, rng):
    patient = _a_patient(extract, rng)
    admitted = patient.admit_time - int(rng.integers(100, 400)) * DAY
    _add_stay(extract, patient, admitted, admitted + 4 * DAY + pd.DateOffset(years=10), "Medicine 1", "99")


def old_stay_with_a_mistyped_admission_year(extract, rng):
    patient = _a_patient(extract, rng)
    discharged = patient.admit_time - int(rng.integers(100, 400)) * DAY
    _add_stay(extract, patient, discharged - 4 * DAY - pd.DateOffset(years=10), discharged, "Medicine 1", "99")


def overlapping_emergency_encounter(extract, rng):
    patient = _a_patient(extract, rng)
    _add_stay(extract, patient, patient.admit_time - 5 * HOUR, patient.admit_time + 10 * MINUTE, "Emergency", "01")


def admission_repeated_with_another_service(extract, rng):
    extract.add("admissions", _admission(extract, _a_patient(extract, rng)) | {"service": "Palliative care"})


def admission_dated_after_the_extract(extract, rng):
    patient = _a_patient(extract, rng)
    _add_stay(extract, patient, extract.at + int(rng.integers(20, 400)) * DAY, pd.NaT, "Surgery 1", "99")


def _leave_the_bed(extract, rng, away):
    """Split a patient's present spell in two, some time in the last day and a half."""
    patient = _a_patient(extract, rng, icu=True)
    leaves = extract.at - int(rng.integers(6 * 60, 36 * 60)) * MINUTE
    extract.change("locations", _present_spell(extract, patient), end_time=leaves)
    extract.add(
        "locations", _spell(patient.admission_id, patient.unit, patient.bed, leaves + away, pd.NaT, patient.icu)
    )
    return patient, leaves


def trip_to_ct_or_theatre(extract, rng):
    unit, away = [("CT", 40 * MINUTE), ("Theatre", 3 * HOUR)][rng.integers(2)]
    patient, leaves = _leave_the_bed(extract, rng, away)
    extract.add("locations", _spell(patient.admission_id, unit, None, leaves, leaves + away))


def five_minutes_between_bed_rows(extract, rng):
    _leave_the_bed(extract, rng, 5 * MINUTE)


def finished_spell_inside_the_open_one(extract, rng):
    patient = _a_patient(extract, rng, icu=True)
    leaves = extract.at - int(rng.integers(3 * 60, 36 * 60)) * MINUTE
    extract.add("locations", _spell(patient.admission_id, "Radiology", None, leaves, leaves + HOUR))


# Words that wardrisk cannot read. Each of these touches one patient who is in hospital.


def unread_test_result(extract, rng):
    patient = _a_patient(extract, rng)
    test = {"test": "C. difficile toxin PCR", "result": f"Zq7. {PRIVATE_TEXT}"}
    times = {"time": extract.at - 30 * HOUR, "result_time": extract.at - 20 * HOUR}
    extract.add("microbiology", patient[["admission_id", "patient_id"]].to_dict() | test | times)


def unread_flag(extract, rng):
    patient = _a_patient(extract, rng)
    test = {"name": "WBC", "units": "10^9/L", "flag": f"Zq7. {PRIVATE_TEXT}"}
    times = {"time": patient.admit_time + 2 * HOUR, "result_time": patient.admit_time + 3 * HOUR}
    extract.add("labs", patient[["admission_id", "patient_id"]].to_dict() | test | times)


def unread_stage(extract, rng):
    patient = _a_patient(extract, rng, icu=True)
    stage = f"Zq7. {PRIVATE_TEXT}"
    extract.add("wounds", {"admission_id": patient.admission_id, "time": extract.at - 20 * HOUR, "stage": stage})


# Gaps, and other faults of a whole feed.


def _on_unit(extract, table, unit):
    """Whether each row of a table was charted while its patient lay on the unit."""
    locations = extract.tables["locations"]
    rows = extract.tables[table][["admission_id", "time"]]
    placed = rows.reset_index().merge(locations[locations.unit == unit])
    there = (placed.time >= placed.start_time) & ~(placed.time >= placed.end_time)
    return rows.index.isin(placed["index"][there])


def _a_busy_unit(extract, rng):
    return rng.choice(extract.in_hospital.unit.value_counts().sort_index().nlargest(3).index)


def outage(extract, rng, tables, start, end=None, unit=None):
    """Lose the rows of some tables from `start` to `end`, or to the extract's end, on one unit or on all."""
    for table in tables:
        time = extract.tables[table].time
        lost = (time >= start) & (time <= (end or extract.at))
        extract.drop(table, lost & _on_unit(extract, table, unit) if unit else lost)


def one_units_feeds_stop(extract, rng, tables=FEEDS):
    outage(extract, rng, tables, extract.at - int(rng.integers(48, 120)) * HOUR, unit=_a_busy_unit(extract, rng))


def a_feed_stops(extract, rng, table=None):
    outage(extract, rng, [table or rng.choice(FEEDS)], extract.at - int(rng.integers(30, 96)) * HOUR)


def past_two_day_outage(extract, rng, tables=FEEDS):
    end = extract.at - int(rng.integers(24, 96)) * HOUR
    outage(extract, rng, tables, end - 2 * DAY, end)


def labs_kept_for_seven_days(extract, rng):
    extract.drop("labs", extract.tables["labs"].time < extract.at - 7 * DAY)


def file_cut_short(extract, rng, table=None):
    """A file in order of admission ends early, so the stays that began in the last few days have no rows."""
    table = table or rng.choice(FEEDS)
    admissions = extract.tables["admissions"]
    latest = admissions.admission_id[admissions.admit_time > extract.at - int(rng.integers(48, 120)) * HOUR]
    extract.drop(table, extract.tables[table].admission_id.isin(latest))


def discharges_stop(extract, rng):
    """Patients who left in the last few days still seem to be in their last beds."""
    admissions, locations = extract.tables["admissions"], extract.tables["locations"]
    left = admissions.discharge_time > extract.at - int(rng.integers(72, 144)) * HOUR
    left_at = locations.admission_id.map(admissions[left].set_index("admission_id").discharge_time)
    extract.change("locations", locations.end_time == left_at, end_time=pd.NaT)
    extract.change("admissions", left, discharge_time=pd.NaT)


def ages_go_empty(extract, rng):
    since = extract.at - int(rng.integers(5, 60)) * DAY
    extract.change("admissions", extract.tables["admissions"].admit_time > since, age=np.nan)


def icu_flags_go_empty(extract, rng):
    since = extract.at - int(rng.integers(5, 60)) * DAY
    extract.change("locations", extract.tables["locations"].start_time > since, icu=pd.NA)


def a_test_changes_scale(extract, rng, name=None):
    """A laboratory moves to SI units, and the `units` column does not say so."""
    factors = {"Creatinine": 88.4, "Hemoglobin": 10, "BUN": 0.357}
    name = name or rng.choice(list(factors))
    labs = extract.tables["labs"]
    changed = (labs.name == name) & (labs.time > extract.at - int(rng.integers(48, 120)) * HOUR)
    extract.change("labs", changed, **{key: labs[key] * factors[name] for key in ("value", "ref_low", "ref_high")})


# Periods in which nobody looked for the outcome. They are long, and matter most in training.


def _a_period(extract, rng, days):
    """So many days, somewhere in the middle of the records."""
    first = extract.tables["admissions"].discharge_time.min()
    start = first + (extract.at - days * DAY - first) * rng.uniform(0.2, 0.8)
    return start.floor("min"), start.floor("min") + days * DAY


def wound_charting_begins_late(extract, rng, days=91):
    opening = extract.tables["admissions"].discharge_time.min()
    extract.drop("wounds", extract.tables["wounds"].time < opening + days * DAY)


def assay_renamed(extract, rng, days=120):
    """For the last so many days, stool tests have a name that does not say what they look for."""
    tests = extract.tables["microbiology"]
    renamed = tests.test.str.contains("diff") & (tests.time > extract.at - days * DAY)
    extract.change("microbiology", renamed, test="PCR 7731")


def microbiology_outage(extract, rng, days=60):
    outage(extract, rng, ["microbiology"], *_a_period(extract, rng, days))


def one_units_microbiology_outage(extract, rng, days=240):
    outage(extract, rng, ["microbiology"], *_a_period(extract, rng, days), unit=_a_busy_unit(extract, rng))


# Faults of the files. They touch every patient in the table, or none if a right reading loses nothing.


def times_all_midnight(extract, rng, table=None):
    """Dates written as times: every clock time in a table is 00:00:00."""
    table = table or rng.choice(FEEDS)
    rows = extract.tables[table]
    dates = {name: rows[name].dt.floor("D") for name in ("time", "result_time") if name in rows}
    extract.change(table, rows.time.notna(), **dates)


def table_in_parts(extract, rng, table=None, layout=None, repeat_a_part=False):
    """A table is split by time into three files. `layout` names them, as in `{table}/part-{n}.parquet`."""
    table = table or rng.choice(FEEDS)
    layout = layout or rng.choice(["{table}/part-{n}.parquet", "{table}_202{n}.parquet", "{table}-{n}.csv"])

    def write(rows, folder):
        third = pd.qcut(rows.time.rank(method="first"), 3, labels=False)
        for number, part in enumerate([0, 1, 2, 2] if repeat_a_part else [0, 1, 2]):
            path = folder / layout.format(table=table, n=number)
            path.parent.mkdir(exist_ok=True)
            save = pd.DataFrame.to_csv if path.suffix == ".csv" else pd.DataFrame.to_parquet
            save(rows[third == part], path, index=False)

    extract.writers[table] = write


def part_repeated(extract, rng, table=None, layout=None):
    table_in_parts(extract, rng, table, layout, repeat_a_part=True)


def stray_quote(extract, rng):
    """A drug's name opens a quote, and one 200 rows later ends in an inch mark, which seems to close it."""
    rows = extract.tables["medications"]
    start = np.flatnonzero(extract.rows_of("medications", _a_patient(extract, rng).admission_id))[0]
    end = min(start + 200, len(rows) - 1)
    extract.change("medications", rows.index == start, name='"' + rows.name[start])
    extract.change("medications", rows.index == end, name=rows.name[end] + ' 2"')

    def write(rows, folder):
        (folder / "medications.csv").write_text(rows.to_csv(index=False, quotechar="'"), encoding="utf-8")

    extract.writers["medications"] = write


STAYS_AND_BEDS = [
    old_stay_never_discharged,
    old_stay_with_a_mistyped_discharge_year,
    old_stay_with_a_mistyped_admission_year,
    overlapping_emergency_encounter,
    admission_repeated_with_another_service,
    admission_dated_after_the_extract,
    trip_to_ct_or_theatre,
    five_minutes_between_bed_rows,
    finished_spell_inside_the_open_one,
]
UNREAD_WORDS = [unread_test_result, unread_flag, unread_stage]
IN_ONE_PATIENT = STAYS_AND_BEDS + UNREAD_WORDS  # these must never stop the ward list
IN_A_FEED = [
    one_units_feeds_stop,
    a_feed_stops,
    past_two_day_outage,
    labs_kept_for_seven_days,
    file_cut_short,
    discharges_stop,
    ages_go_empty,
    icu_flags_go_empty,
    a_test_changes_scale,
]
IN_THE_FILES = [times_all_midnight, table_in_parts, part_repeated, stray_quote]
OUTCOME_UNWATCHED = [wound_charting_begins_late, assay_renamed, microbiology_outage, one_units_microbiology_outage]
EVERY_FAULT = IN_ONE_PATIENT + IN_A_FEED + IN_THE_FILES + OUTCOME_UNWATCHED
