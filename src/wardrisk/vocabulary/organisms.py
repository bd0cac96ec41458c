"""The names of a study's organism, and the texts that might be about it although they use none of those names."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches
from functools import cache

from wardrisk.vocabulary.phrases import Phrases
from wardrisk.vocabulary.shipped import shipped_rows

Words = tuple[str, ...]

# A hyphen that joins two words, or a dash between two, says nothing. Any other hyphen may be a minus.
_DASH = re.compile(r"(?<=\w)(?:-| +- +)(?=\w)(?!ve\b)")
_WORD_OR_SIGN = re.compile(r"[^\W_]+|[^\w\s.:;()\[\]*!'\"]")
_BROKEN_NEGATION = re.compile(r"\b(no|not) *[.,:;\n]")  # "No. Toxin detected" is not "no toxin detected"
_HYPHENS = dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-")
_LONG_WORD = 8  # letters; a shorter word has too many innocent neighbours to be taken for a misspelling


def split_words(text: str) -> Words:
    """Split a laboratory's text into words and signs, without the punctuation that carries no meaning.

    >>> split_words("C. difficile toxin-B: (-)?")
    ('c', 'difficile', 'toxin', 'b', '-', '?')
    """
    text = unicodedata.normalize("NFKC", text).casefold().translate(_HYPHENS)
    return tuple(_WORD_OR_SIGN.findall(_DASH.sub(" ", _BROKEN_NEGATION.sub(r"\1 ? ", text))))


class Organism:
    """The organism that a study names by some phrases, with its other names from organism_names.csv."""

    def __init__(self, phrases: Sequence[str]) -> None:
        given = {words for phrase in phrases if (words := split_words(phrase))}
        shipped = [(row["organism"], split_words(row["name"]), row["match"]) for row in shipped_rows("organism_names")]
        synonyms = {name: organism for organism, name, match in shipped if match == "same"}
        self.known_as = {synonyms[name] for name in given & synonyms.keys()}
        self.names = given | {name for name, organism in synonyms.items() if organism in self.known_as}
        self._may_be_cut_short = [name for name in sorted(given - synonyms.keys()) if len(name) > 1]

        strong = {name: organism for organism, name, match in shipped if match != "weak"}
        ours = self.known_as or {organism for name in given for _, _, organism in Phrases(strong).find(name)}
        hints = self.names | {name for name, organism in strong.items() if organism in ours}
        self._hint = re.compile("|".join(sorted(map(_hint_pattern, hints))))
        self._weak_hints = Phrases({name: own for own, name, match in shipped if match == "weak" and own in ours})
        self._others = Phrases({name: organism for name, organism in strong.items() if name not in hints})
        self._long_words = sorted({name[-1] for name in self.names if len(name[-1]) >= _LONG_WORD})
        self._is_misspelt = cache(self._is_close_to_a_name)

    def shortened(self, words: Words) -> Words:
        """Cut words back to the study's own phrases, whose last word may be short: "klebsiella pneum"."""
        shortened = list(words)
        for *first, last in self._may_be_cut_short:
            for at in range(len(first), len(words)):
                if words[at].startswith(last) and list(words[at - len(first) : at]) == first:
                    shortened[at] = last
        return tuple(shortened)

    def may_be_in(self, words: Words) -> bool:
        """Whether the words hold a name of the organism, a related name or a misspelling.

        A weak hint, such as "toxin", counts only where no other organism is named.
        """
        if (self.names and self._hint.search(" ".join(words))) or any(map(self._is_misspelt, words)):
            return True
        return any(self._weak_hints.find(words)) and not self.another_is_in(words)

    def another_is_in(self, words: Words) -> bool:
        return any(self._others.find(words))

    def _is_close_to_a_name(self, word: str) -> bool:
        return word not in self._long_words and bool(get_close_matches(word, self._long_words, n=1, cutoff=0.8))


def _hint_pattern(hint: Words) -> str:
    """Return a pattern that finds a name in a text.

    A word of up to three letters must stand alone, and a longer one may be inside another, as in TOXINEIACDIF. A phrase
    must begin at the start of a word.
    """
    text = re.escape(" ".join(hint))
    return rf"\b{text}" if len(hint) > 1 else text if len(hint[0]) > 3 else rf"\b{text}\b"
