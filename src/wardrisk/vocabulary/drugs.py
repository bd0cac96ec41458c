"""Finds the ingredients in a drug's name as a pharmacy system writes it."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Generic, TypeVar

import pandas as pd

T = TypeVar("T")

# Letters and digits part, so that "B-12" equals "B12" and "vancomycin1g" holds "vancomycin".
_WORD = re.compile(r"[^\W\d_]+|\d+|%")
_CARRIERS = "iv fluid"
# These also name a salt or the packaging of another drug: "losartan potassium", "insulin vial".
_INCIDENTAL = frozenset({"calcium", "potassium", "magnesium", "zinc", "iron", "sodium phosphate", "container"})


def words(text: str) -> list[str]:
    """
    >>> words("HYDROmorphone (Dilaudid) 2mg")
    ['hydromorphone', 'dilaudid', '2', 'mg']
    """
    if not text.isascii():
        text = "".join(char for char in unicodedata.normalize("NFD", text) if not unicodedata.combining(char))
    return _WORD.findall(text.lower())


class Phrases(Generic[T]):
    """Phrases of whole words, each with a meaning. Where two overlap, the earlier and then the longer wins."""

    def __init__(self, meanings: dict[tuple[str, ...], T]) -> None:
        self.meanings = meanings
        self.longest = {phrase[0]: len(phrase) for phrase in sorted(meanings, key=len)}

    def find(self, text: list[str]) -> Iterator[tuple[int, int, T]]:
        """Yield the start, end and meaning of each phrase in `text`."""
        longest, taken = self.longest, 0
        for start, word in enumerate(text):
            if word in longest and start >= taken:
                for end in range(min(start + longest[word], len(text)), start, -1):
                    meaning = self.meanings.get(tuple(text[start:end]))
                    if meaning is not None:
                        yield start, end, meaning
                        taken = end
                        break


class DrugMatcher:
    def __init__(self, drugs: pd.DataFrame, names: pd.DataFrame, forms: pd.DataFrame) -> None:
        self.category: dict[str, str] = dict(drugs[["ingredient", "category"]].to_numpy().tolist())
        aliases: dict[tuple[str, ...], list[str]] = {}
        for name, ingredient in names[["name", "ingredient"]].to_numpy().tolist():
            aliases.setdefault(tuple(words(name)), []).append(ingredient)
        self.names = Phrases({tuple(words(ingredient)): [ingredient] for ingredient in self.category} | aliases)
        rows = forms[["word", "form", "category"]].to_numpy().tolist()
        self.forms = Phrases({tuple(words(word)): (form, category) for word, form, category in rows})
        self.form_categories = {category for _, _, category in rows}
        self.incidental = _INCIDENTAL | {name for name, category in self.category.items() if category == _CARRIERS}

    def match(self, name: str) -> list[tuple[str, str]]:
        """The ingredients in `name`, each with its category."""
        text = words(name)
        ingredients = self._ingredients(text)
        if not ingredients:
            return []
        forms = [form for _, _, form in self.forms.find(text)]
        if len(forms) > 1:
            forms.sort(key=lambda form: (not form[1], form[0]))  # "oral rinse" is a rinse
        return sorted({pair for ingredient in ingredients for pair in self._in_form(ingredient, forms)})

    def _ingredients(self, text: list[str]) -> list[str]:
        active: list[str] = []
        leading: list[str] = []
        for start, end, ingredients in self.names.find(text):
            if (start and text[start - 1] in ("without", "no", "non")) or text[end : end + 1] == ["free"]:
                continue
            if ingredients[0] not in self.incidental:
                active += ingredients
            elif all(word.isdigit() or word in ("%", "ml", "l", "iv") for word in text[:start]):
                leading = ingredients  # only at the head: an unknown drug "in dextrose" must stay unmatched
        if len(active) > 1 and any(self.category[ingredient] == "local anesthetic" for ingredient in active):
            return [ingredient for ingredient in active if ingredient != "epinephrine"]  # there to keep it local
        return active or leading

    def _in_form(self, ingredient: str, forms: list[tuple[str, str]]) -> list[tuple[str, str]]:
        """A form that acts locally makes another ingredient, which no list of systemic drugs holds."""
        own = self.category[ingredient]
        for form, category in forms:
            listed = self.names.meanings.get((*words(ingredient), *words(form)))
            if listed:
                return [(name, self.category[name]) for name in listed]
            if category and own not in self.form_categories:
                return [(f"{ingredient} {form}", category)]
        return [(ingredient, own)]
