"""The drug table, the curated lists and the ICD mapping, as one value that is stored with a model."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Self

import pandas as pd

from wardrisk.files import replacing
from wardrisk.vocabulary.diagnoses import Crosswalk, category, is_listed, plain_code
from wardrisk.vocabulary.drugs import DrugMatcher, is_enteral
from wardrisk.vocabulary.loading import load_tables

_SAME_SYSTEM = {"cpt4": "cpt", "hcpcs": "cpt", "snomedct": "snomed"}
_PUBLISHED_SYSTEMS = ("icd9", "icd10", "cpt", "snomed")


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Every table but the ICD mapping is model-labelled: a language model wrote it, and no clinician has checked it."""

    drugs: pd.DataFrame  # ingredient, category
    drug_names: pd.DataFrame  # name, ingredient
    drug_forms: pd.DataFrame  # word, form, category
    drug_lists: pd.DataFrame  # list, ingredient
    code_lists: pd.DataFrame  # list, system, code (a prefix)
    icd10_to_icd9: pd.DataFrame  # icd10, icd9

    @classmethod
    def load(cls, site: Path | None = None) -> Self:
        """The shipped tables, extended by the files of the same names in the folder `site`."""
        return cls(**load_tables(site))

    @classmethod
    def read(cls, folder: Path) -> Self:
        """The copy that `save` left in `folder`."""
        return cls(**{table.name: pd.read_parquet(folder / f"{table.name}.parquet") for table in fields(cls)})

    def save(self, folder: Path) -> None:
        with replacing(folder) as scratch:
            scratch.mkdir()
            for table in fields(self):
                getattr(self, table.name).to_parquet(scratch / f"{table.name}.parquet", index=False, compression="zstd")

    def match_orders(self, orders: pd.DataFrame) -> pd.DataFrame:
        """A row for each ingredient of each `name` and `route`, with its category and whether it goes into the gut.

        >>> names = ["Zosyn 4.5 g in D5W", "hydrocortisone 1% cream", "unheard of"]
        >>> matched = Vocabulary.load().match_orders(pd.DataFrame({"name": names, "route": None}))
        >>> matched[["name", "ingredient", "category"]]
                              name              ingredient                  category
        0       Zosyn 4.5 g in D5W            piperacillin                penicillin
        1       Zosyn 4.5 g in D5W              tazobactam  beta-lactamase inhibitor
        2  hydrocortisone 1% cream  hydrocortisone topical                   topical
        """
        rows = [
            (name, route, *found, is_enteral(name, route or ""))
            for name, route in orders[["name", "route"]].to_numpy(dtype=object, na_value=None).tolist()
            for found in self._drug_matcher.match(name or "", route or "")
        ]
        types = {"name": "str", "route": "str", "ingredient": "str", "category": "str", "enteral": "bool"}
        return pd.DataFrame(rows, columns=list(types)).astype(types)

    def code_lists_in(self, systems: Iterable[str]) -> pd.DataFrame:
        """The code lists, under the names that the records give their systems.

        A system that is none of the published ones holds a site's own labels, which the lists call `local`.
        """
        usual = {system: _SAME_SYSTEM.get(re.sub(r"[\W_]", "", system), system) for system in systems}
        copies = [
            self.code_lists[self.code_lists["system"] == listed_as].assign(system=system)
            for system, name in sorted(usual.items())
            for listed_as in ([name] if name in _PUBLISHED_SYSTEMS else [name, "local"])
        ]
        return pd.concat([self.code_lists, *copies]).drop_duplicates(ignore_index=True)

    def match_diagnoses(self, codes: pd.DataFrame) -> pd.DataFrame:
        """A row for each distinct `code` and `system`, as given, with its ICD-9 code and category, or nulls."""
        pairs = codes[["code", "system"]].astype("str").drop_duplicates()
        pairs = pairs.sort_values(["code", "system"], ignore_index=True)
        icd9 = [
            self._crosswalk.to_icd9(plain_code(code), plain_code(system).replace("-", "").lower().removesuffix("cm"))
            for code, system in pairs.fillna("").to_numpy().tolist()
        ]
        categories = [code and category(code) for code in icd9]
        return pairs.assign(icd9=pd.array(icd9, dtype="str"), category=pd.array(categories, dtype="str"))

    @cached_property
    def _drug_matcher(self) -> DrugMatcher:
        return DrugMatcher(self.drugs, self.drug_names, self.drug_forms, set(self.drug_lists["ingredient"]))

    @cached_property
    def _crosswalk(self) -> Crosswalk:
        return Crosswalk(self.icd10_to_icd9)


def are_listed(diagnoses: pd.DataFrame, codes: Mapping[str, Iterable[str]]) -> pd.Series:
    """Whether each row of `match_diagnoses` is one of `codes`, which holds a list for each system."""
    lists = {system.lower(): tuple(map(plain_code, listed)) for system, listed in codes.items()}
    rows = diagnoses[["code", "system", "icd9"]].fillna("").to_numpy().tolist()
    return pd.Series([is_listed(code, system, icd9, lists) for code, system, icd9 in rows], diagnoses.index, dtype=bool)
