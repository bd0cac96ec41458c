"""Reads the shipped vocabulary files."""

from pathlib import Path

import pandas as pd

from wardrisk.vocabulary.diagnoses import read_gem

SHIPPED = Path(__file__).parent / "data"


def load_tables(site: Path | None) -> dict[str, pd.DataFrame]:
    names = ("drugs", "drug_names", "drug_forms", "drug_lists", "code_lists", "icd10_to_icd9")
    tables = {name: pd.read_csv(SHIPPED / f"{name}.csv", dtype="str", na_filter=False) for name in names}
    both = pd.concat([tables["icd10_to_icd9"], read_gem()])
    tables["icd10_to_icd9"] = both.drop_duplicates("icd10").sort_values("icd10", ignore_index=True)
    return tables
