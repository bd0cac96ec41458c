"""Finds the ingredients in a drug's name as a pharmacy system writes it."""

import re
import unicodedata
from functools import cache

import pandas as pd

from wardrisk.sources.wordings import ENTERAL_ROUTES, LOCAL_ROUTES
from wardrisk.vocabulary.phrases import Phrases
from wardrisk.vocabulary.shipped import shipped_rows

# Letters and digits are separate words, so that "B-12" equals "B12" and "vancomycin1g" holds "vancomycin".
_WORD = re.compile(r"[^\W\d_]+|\d+|%")
_CARRIERS = "iv fluid"
# These also name a salt or the packaging of another drug: "losartan potassium", "insulin vial".
_INCIDENTAL = frozenset({"calcium", "potassium", "magnesium", "zinc", "iron", "sodium phosphate", "container"})
# The curated lists are of drugs that reach the whole body. In these forms a listed drug does not, so it changes class.
_LOCAL_IF_LISTED = {
    "nasal": "eye ear or nose",
    "drops": "eye ear or nose",
    "inhaled": "miscellaneous",
    "gel": "topical",
}
_SYSTEMIC_ROUTES = ("oral", "enteral tube", "intravenous", "intramuscular", "subcutaneous")
_LOCAL_CATEGORIES = frozenset({"topical", "eye ear or nose"})
# A steroid is mixed with one of these only in creams and drops.
_LOCAL_WITH_A_STEROID = frozenset({"antifungal", "aminoglycoside", "fluoroquinolone", "other antimicrobial"})


def words(text: str) -> list[str]:
    """
    >>> words("HYDROmorphone (Dilaudid) 2mg")
    ['hydromorphone', 'dilaudid', '2', 'mg']
    """
    if not text.isascii():
        text = "".join(char for char in unicodedata.normalize("NFD", text) if not unicodedata.combining(char))
    return _WORD.findall(text.lower())


def read_route(text: str) -> str | None:
    """Find a route in drug_routes.csv. Where the text names several, the one listed first there wins.

    >>> [read_route(text) for text in ("PO OR ENTERAL TUBE", "OD", "5 mg od", "Port-a-Cath")]
    ['enteral tube', 'ophthalmic', None, 'intravenous']
    """
    alone, anywhere, order = _routes()
    found = [route for _, _, route in anywhere.find(words(text))]
    return alone.get(tuple(words(text))) or min(found, key=order.index, default=None)


@cache
def _routes() -> tuple[dict[tuple[str, ...], str], Phrases[str], list[str]]:
    rows = shipped_rows("drug_routes")
    every = {tuple(words(row["word"])): row["route"] for row in rows}
    anywhere = {tuple(words(row["word"])): row["route"] for row in rows if row["only_alone"] == "no"}
    return every, Phrases(anywhere), list(dict.fromkeys(every.values()))


def is_enteral(name: str, route: str) -> bool:
    """Whether an order goes into the gut. Its name decides only where its route says nothing that we know."""
    return (read_route(route) or read_route(name)) in ENTERAL_ROUTES


class DrugMatcher:
    def __init__(self, drugs: pd.DataFrame, names: pd.DataFrame, forms: pd.DataFrame, listed: set[str]) -> None:
        self.listed = listed
        self.category: dict[str, str] = dict(drugs[["ingredient", "category"]].to_numpy().tolist())
        aliases: dict[tuple[str, ...], list[str]] = {}
        for name, ingredient in names[["name", "ingredient"]].to_numpy().tolist():
            aliases.setdefault(tuple(words(name)), []).append(ingredient)
        self.names = Phrases({tuple(words(ingredient)): [ingredient] for ingredient in self.category} | aliases)
        rows = forms[["word", "form", "category"]].to_numpy().tolist()
        self.forms = Phrases({tuple(words(word)): (form, category) for word, form, category in rows})
        self.form_categories = {category for _, _, category in rows}
        self.incidental = _INCIDENTAL | {name for name, category in self.category.items() if category == _CARRIERS}

    def match(self, name: str, route: str = "") -> list[tuple[str, str]]:
        """The ingredients in an order, each with its category. The route tells an eye drop from a tablet."""
        way = read_route(route)
        in_plain_words = (
            way if way == "enteral tube" else f"{route} {way}" if way in (*LOCAL_ROUTES, "rectal") else route
        )
        text = words(f"{name} {in_plain_words}")
        is_systemic = (way or read_route(name)) in _SYSTEMIC_ROUTES
        if is_systemic:  # "oral drops" are not eye drops
            text = [word for word in text if word not in ("drop", "drops", "gtts")]
        ingredients = self._ingredients(text)
        if not ingredients:
            return []
        forms = [form for _, _, form in self.forms.find(text)]
        forms.sort(key=lambda form: (not form[1], form[0]))  # "oral rinse" is a rinse
        if is_systemic:  # a "gel capsule" is not a gel
            listed_forms = [(form, category) for form, category in forms if form not in _LOCAL_IF_LISTED]
        else:
            listed_forms = [(form, category or _LOCAL_IF_LISTED.get(form, "")) for form, category in forms]
            listed_forms += [("topical", "topical")] if self._is_local_product(ingredients, text) else []
        in_forms = (self._in_form(each, listed_forms if each in self.listed else forms) for each in ingredients)
        return sorted({pair for pairs in in_forms for pair in pairs})

    def _is_local_product(self, ingredients: list[str], text: list[str]) -> bool:
        """Whether a name that gives no route is of a cream or drops, by its mixture or its strength in percent."""
        categories = {self.category[ingredient] for ingredient in ingredients}
        if categories & _LOCAL_CATEGORIES or ("corticosteroid" in categories and categories & _LOCAL_WITH_A_STEROID):
            return True
        after_the_drugs = text[max(end for _, end, _ in self.names.find(text)) :]
        is_in_a_fluid = any(self.category[found[0]] == _CARRIERS for _, _, found in self.names.find(text))
        return not is_in_a_fluid and next((word for word in after_the_drugs if not word.isdigit()), "") == "%"

    def _ingredients(self, text: list[str]) -> list[str]:
        active: list[str] = []
        leading: list[str] = []
        for start, end, ingredients in self.names.find(text):
            if (start and text[start - 1] in ("without", "no", "non")) or text[end : end + 1] == ["free"]:
                continue
            if ingredients[0] not in self.incidental:
                active += ingredients
            elif all(word.isdigit() or word in ("%", "ml", "l", "iv") for word in text[:start]):
                leading = ingredients  # only at the start: an unknown drug "in dextrose" must stay unmatched
        if len(active) > 1 and any(self.category[ingredient] == "local anesthetic" for ingredient in active):
            return [ingredient for ingredient in active if ingredient != "epinephrine"]  # there to keep it local
        return active or leading

    def _in_form(self, ingredient: str, forms: list[tuple[str, str]]) -> list[tuple[str, str]]:
        """Return an ingredient with its category. In a local form it gets another name, which is on no drug list."""
        own = self.category[ingredient]
        for form, category in forms:
            listed = self.names.meanings.get((*words(ingredient), *words(form)))
            if listed:
                return [(name, self.category[name]) for name in listed]
            if category and own not in self.form_categories:
                return [(f"{ingredient} {form}", category)]
        return [(ingredient, own)]
