"""The US National Hospital Discharge Survey of 2010: one fixed-width abstract a discharge, with no dates."""

import bz2
import gzip
import lzma
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from wardrisk.database import Connection
from wardrisk.errors import InputError
from wardrisk.settings.source import FileSource
from wardrisk.sources.data_model import refuse_column_names, translated
from wardrisk.sources.inputs import Extract, Input
from wardrisk.sources.reading.folders import entries, existing_folder
from wardrisk.sources.reading.opening import Opener
from wardrisk.sources.reading.parts import SourceFiles
from wardrisk.sources.reading.sheets import exact_path, readable
from wardrisk.sources.schema import DEATH

WIDTH = 149
RECORD = re.compile(
    rb"10[12][123][ \d]\d[12]\d\d(0[1-9]|1[0-2])\d[ \d]{3}\d[01][ \d]{10}[-\dEV ]{107}[ \d]{10}[-\dEV ]{5}"
)
OPENERS: dict[str, Callable] = {".bz2": bz2.open, ".gz": gzip.open, ".xz": lzma.open}

DIED = "6"  # a discharge status
SEXES = {"1": "male", "2": "female"}
RACES = {
    "1": "white",
    "2": "black",
    "3": "american indian or alaska native",
    "4": "asian",
    "5": "native hawaiian or pacific islander",
    "6": "other",
    "8": "multiple",
}
ADMISSION_TYPES = {"1": "emergency", "2": "urgent", "3": "elective", "4": "newborn", "5": "trauma"}
ADMISSION_SOURCES = {
    "01": "non-health care point of origin",
    "02": "clinic",
    "03": "transfer from a hospital",
    "04": "transfer from a skilled nursing facility",
    "05": "transfer from another health facility",
    "06": "emergency room",
    "07": "court or law enforcement",
    "08": "transfer from ambulatory surgery",
    "09": "transfer from hospice",
    "10": "born in this hospital",
    "11": "born outside this hospital",
    "12": "other",
}
NOTES = [
    "The survey gives the month of discharge and the days of care. Clock times are made up to match them.",
    "Each record is its own patient, so there is no history, and no code has a present-on-admission flag.",
    "The survey's weights are not used: figures describe the sample, not the nation.",
]


def files(source: FileSource) -> SourceFiles:
    path = Path(source.path).expanduser()
    if path.is_file():
        return SourceFiles({"survey": [path]})
    found = [path for path in entries(existing_folder(source.path)) if re.match(r"nhds.*\.pu\b", path.name.lower())]
    if len(found) != 1:
        raise InputError(
            f"{path} has {len(found)} files named like the survey's NHDS10.PU.txt. "
            "Set source.path to the file itself, plain or compressed (.gz, .bz2, .xz)."
        )
    return SourceFiles({"survey": found})


def read(opener: Opener, source: FileSource) -> Extract:
    refuse_column_names(source)
    _load_records(opener.db, files(source).parts["survey"][0], opener.scratch / "survey.csv")
    admissions = f"""
        SELECT id AS admission_id, id AS patient_id, line[10:11]::INTEGER AS period,
            make_timestamp(2010, period, 15, 12, 0, 0) AS discharge_time,
            discharge_time - to_days(line[13:16]::INTEGER) AS admit_time,
            if(line[4] = '1', line[5:6]::INTEGER, 0) AS age,
            {translated("line[7]", SEXES)} AS sex, {translated("line[8]", RACES)} AS race,
            {translated("line[142]", ADMISSION_TYPES)} AS admission_type,
            {translated("line[143:144]", ADMISSION_SOURCES)} AS admission_source, line[12] = '{DIED}' AS died
        FROM survey"""
    diagnoses = """
        SELECT id AS admission_id, rtrim(substr(line, if(rank = 0, 145, 23 + 5 * rank), 5), '- ') AS code,
            'icd9' AS system, rank
        FROM survey, range(16) ranks(rank) WHERE code != ''"""
    procedures = """
        SELECT id AS admission_id, rtrim(substr(line, 103 + 4 * place, 4), '- ') AS code, 'icd9' AS system
        FROM survey, range(8) places(place) WHERE code != ''"""
    deaths = f"SELECT admission_id, discharge_time AS time, '{DEATH}' AS name FROM ({admissions}) WHERE died"
    queries = {"admissions": admissions, "diagnoses": diagnoses, "procedures": procedures, "events": deaths}
    return Extract({table: partial(Input, sql) for table, sql in queries.items()}, "none", NOTES)


def _load_records(db: Connection, path: Path, copy: Path) -> None:
    """Make `survey`, with each record and its number, having checked that all have the layout of 2010."""
    opener = OPENERS.get(path.suffix.lower(), open)
    with copy.open("wb") as numbered, readable(path), opener(path, "rb") as file:
        for number, line in enumerate(iter(partial(file.readline, 10 * WIDTH), b""), 1):
            record = line.removeprefix(b"\xef\xbb\xbf").rstrip(b"\r\n\x1a ").ljust(WIDTH)
            if RECORD.fullmatch(record):
                numbered.write(b"%06d,%b\n" % (number, record))
            elif record.strip():
                raise InputError(
                    f"{path.name}, row {number}: not a record of the 2010 survey, which has {WIDTH} characters "
                    "and begins with 10. Use the public file NHDS10.PU.txt as it was published."
                )
    db.execute(f"""CREATE TABLE survey AS FROM read_csv({exact_path(copy)}, auto_detect = false, header = false,
        columns = {{id: 'VARCHAR', line: 'VARCHAR'}}, hive_partitioning = false)""")
