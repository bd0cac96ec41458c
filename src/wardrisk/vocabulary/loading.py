"""Loads the shipped tables, and applies a site's changes to them."""

from pathlib import Path

import pandas as pd

from wardrisk.vocabulary.diagnoses import read_gem
from wardrisk.vocabulary.drugs import words
from wardrisk.vocabulary.shipped import SHIPPED

# The columns by which a site's row takes the place of a shipped one.
KEYS = {
    "drugs": ["ingredient"],
    "drug_names": ["name"],
    "drug_forms": ["word"],
    "drug_lists": ["list", "ingredient"],
    "code_lists": ["list", "system", "code"],
    "icd10_to_icd9": ["icd10"],
}


def load_tables(site: Path | None) -> dict[str, pd.DataFrame]:
    tables = {name: pd.read_csv(SHIPPED / f"{name}.csv", dtype="str", na_filter=False) for name in KEYS}
    tables["drug_names"]["name"] = tables["drug_names"]["name"].map(lambda name: " ".join(words(name)))
    if site is not None:
        from wardrisk.vocabulary.site_files import read_site  # brings in DuckDB, which the shipped files do not need

        own = read_site(site, tables)
        if "drugs" in own:  # a site's ingredient replaces a shipped brand or spelling of the same name
            promoted = [" ".join(words(ingredient)) for ingredient in own["drugs"]["ingredient"]]
            tables["drug_names"] = tables["drug_names"][~tables["drug_names"]["name"].isin(promoted)]
        tables |= {name: _over(rows, tables[name], KEYS[name]) for name, rows in own.items()}
    tables["icd10_to_icd9"] = _over(tables["icd10_to_icd9"], read_gem(), KEYS["icd10_to_icd9"])
    tables["code_lists"] = _with_closed_up_labels(tables["code_lists"])
    return {name: table.sort_values(list(table.columns), ignore_index=True) for name, table in tables.items()}


def _over(winners: pd.DataFrame, others: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """Join two tables. A row of `winners` replaces, or removes, the rows of `others` that have its key."""
    if "action" in winners:
        rows = pd.concat([winners, others]).drop_duplicates(key)
        return rows[rows["action"] != "remove"].drop(columns="action")
    return pd.concat([winners, others[~others[key[0]].isin(winners[key[0]])]])


def _with_closed_up_labels(code_lists: pd.DataFrame) -> pd.DataFrame:
    """Also list each local label without its spaces, because cleaning removes them from a short code."""
    return pd.concat([code_lists, code_lists.assign(code=code_lists["code"].str.replace(" ", ""))]).drop_duplicates()
