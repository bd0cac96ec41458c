"""Which tables and columns of a database each source needs, and which of their rows scoring can do without."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from types import ModuleType

from wardrisk.errors import InputError
from wardrisk.settings.source import FileSource
from wardrisk.sources.inputs import KINDS, OWN_PATIENT_ONLY

OTHER_NAMES = {"procedureevents": "procedureevents_mv", "concept": "2b_concept"}


@dataclass
class Layout:
    columns: Mapping[str, list[str]]  # by table. No other column is copied
    stays: str  # the table of stays, which must be there
    # For each table, its own names for admission_id, patient_id, admit_time and discharge_time, where they differ.
    names: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # The tables whose rows bear only on their own patient's risk. Where a table also holds tests and wounds, which
    # bear on other patients, this names its column of units: a row with units is neither.
    own_patient_only: Mapping[str, str | None] = field(default_factory=dict)
    usual_schemas: tuple[tuple[str, ...], ...] = ()  # where the data model's own scripts put its tables
    patient_on_every_row: bool = False  # a site's own tables may name only the stay

    def name_of(self, table: str, column: str) -> str:
        return self.names.get(table, {}).get(column, column)


def layout_of(source: FileSource, module: ModuleType, wanted: Collection[str] | None) -> Layout:
    """`wanted` names the only input tables that are needed beside admissions."""
    if module.__name__ == "wardrisk.sources.tables":
        tables = [table for table in KINDS if wanted is None or table in ("admissions", *wanted)]
        columns = {table: [source.columns.get(table, {}).get(name, name) for name in KINDS[table]] for table in tables}
        return Layout(columns, "admissions", source.columns, dict.fromkeys(OWN_PATIENT_ONLY))
    if not source.module and source.name not in ("omop", "mimic"):
        raise InputError(f"source={source.name} reads files only. Give source.path a folder.")

    columns = {table: spec.replace("?", "").replace("|", " ").split() for table, spec in module.COLUMNS.items()}
    columns |= {other: columns[table] for table, other in OTHER_NAMES.items() if table in columns}
    if module.__name__ == "wardrisk.sources.omop":
        names = {"admission_id": "visit_occurrence_id", "patient_id": "person_id"}
        names |= {"admit_time": "visit_start_date", "discharge_time": "visit_end_date"}
        own = {"drug_exposure": None, "measurement": "unit_concept_id", "observation": "unit_concept_id"}
        return Layout(
            columns,
            "visit_occurrence",
            dict.fromkeys(columns, names),
            own,
            (("cdm", "vocab"),),
            patient_on_every_row=True,
        )
    if module.__name__ == "wardrisk.sources.mimic":
        names = {"admission_id": "hadm_id", "patient_id": "subject_id"}
        names |= {"admit_time": "admittime", "discharge_time": "dischtime"}
        own = {"prescriptions": None, "labevents": "valueuom", "chartevents": "valueuom"}
        schemas = (("mimiciv_hosp", "mimiciv_icu", "mimiciv_core"), ("mimiciii",))
        return Layout(columns, "admissions", dict.fromkeys(columns, names), own, schemas, patient_on_every_row=True)
    return Layout(columns, next(iter(columns)))
