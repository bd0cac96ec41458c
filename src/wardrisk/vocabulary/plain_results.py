"""Reads a microbiology test and its result, if both are plain. Anything else is left for the site to confirm.

A test is plain if each of its words is the organism's name or is in microbiology_words.csv. A result is plain if the
whole of it is a row of microbiology_results.csv. No result is ever read from a part of its text.
"""

from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import Literal, NamedTuple, cast

from wardrisk.sources.wordings import Wordings
from wardrisk.vocabulary.organisms import Organism, Words, split_words
from wardrisk.vocabulary.phrases import Phrases
from wardrisk.vocabulary.shipped import shipped_rows

Reading = Literal["positive", "negative", "void", "other", "unread"]

_TARGET_ROLES = frozenset({"organism", "diagnostic", "screen", "culture", "specimen", "neutral", "unclear"})
# A result with one of these words might be a positive. They never decide a reading, and only make us ask the site.
_POSITIVE_WORDS = frozenset({"positive", "pos", "+", "detected", "det", "present", "reactive", "isolated", "abnormal"})
_POSITIVE_CODES = frozenset({"1", "1 0", "p", "y", "yes", "true"})  # as the whole of a result


class Term(NamedTuple):
    role: str  # as in microbiology_words.csv, or "organism", "screen" or "unknown"
    text: str


class ParsedTest(NamedTuple):
    """What a test's name says.

    `kind` is diagnostic or screen for a test of our organism, and unclear for one that may be. Of the rest, a culture
    or a panel may report any organism, an unknown test could be anything, and other tests are for something else.
    """

    kind: str
    confirmed: bool = False


class ParsedResult(NamedTuple):
    """What a result says, apart from its test."""

    verdict: str | None  # positive, negative or void; None if the result is not plain
    assay: str | None  # diagnostic or screen, if it names one
    only_a_name: bool  # the organism's name with no verdict, which is how a culture reports growth
    names_organism: bool
    concerns_organism: bool  # names it, or might
    names_another: bool  # it names another organism
    may_be_positive: bool


class Decision(NamedTuple):
    reading: Reading
    by_site: bool = False
    ask: tuple[str, ...] = ()  # what the site must confirm: the test, the result or both


class ResultReader:
    """Reads tests and their results for one organism.

    >>> reader = ResultReader(organism=["c diff"], screens=["gdh"])
    >>> results = ("Not detected", "Toxin B gene detected", "Cancelled", "GDH positive, toxin negative")
    >>> [reader.read("C. difficile PCR", result).reading for result in results]
    ['negative', 'positive', 'void', 'unread']
    """

    def __init__(self, organism: Sequence[str], screens: Sequence[str], wordings: Wordings | None = None) -> None:
        """`organism` holds the phrases that name it, and `screens` the assays whose positive needs confirming."""
        self.organism, self.wordings = Organism(organism), wordings or Wordings()
        confirmed_for = {row.organism for row in self.wordings.rows}
        self._own_names = sorted(name for name in confirmed_for if split_words(name) in self.organism.names)
        rows = [row for row in shipped_rows("microbiology_words") if row["organism"] in {"", *self.organism.known_as}]
        roles = {split_words(row["word"]): row["role"] for row in sorted(rows, key=lambda row: row["organism"])}
        roles |= {split_words(screen): "screen" for screen in screens}
        if roles[("antigen",)] == "screen":
            roles[("ag",)] = "screen"
        self._roles = Phrases(roles | dict.fromkeys(self.organism.names, "organism"))
        self._verdicts = {_template(row["result"]): row["reading"] for row in shipped_rows("microbiology_results")}
        self.test = cache(self._read_test)
        self.result = cache(self._read_result)

    def read(self, test_name: str | None, result_text: str | None) -> Decision:
        test_name, result_text = test_name or "", result_text or ""
        if meaning := self._confirmed("result", result_text, test_name):
            return Decision(_as_reading(meaning), by_site=True)
        test, result = self.test(test_name), self.result(result_text)
        is_ours = test.kind in ("diagnostic", "screen", "unclear")
        if not is_ours and not result.concerns_organism:
            # An abbreviation that we do not know could hide every case: CDT, LAB253.
            is_suspect = test.kind in ("unknown", "panel") and result.may_be_positive and not result.names_another
            return Decision("unread", ask=("test",)) if is_suspect else Decision("other", test.confirmed)

        meaning = self._confirmed("result", result_text)
        verdict = meaning or result.verdict
        if result.only_a_name and not meaning and split_words(test_name) == split_words(result_text):
            verdict = None  # the result only repeats the test's name
        by_site = test.confirmed or bool(meaning)
        if verdict in ("void", "ignore"):
            return Decision(_as_reading(verdict), by_site)
        if test.kind == "unclear":
            return Decision("unread", ask=("test",) if verdict else ("test", "result"))
        # Under a culture or a panel, "toxin positive" could be of any organism.
        is_of_ours = is_ours or (test.kind in ("culture", "panel") and (result.names_organism or bool(meaning)))
        if verdict == "negative" and is_of_ours:
            return Decision("negative", by_site)
        if verdict == "positive" and is_of_ours and (reading := _positive_under(test, result, bool(meaning))):
            return Decision(reading, by_site)
        return Decision("unread", ask=("result",))

    def _confirmed(self, kind: str, text: str, test: str = "") -> str | None:
        meanings = (self.wordings.meaning(kind, text, test, name) for name in self._own_names)
        return next(filter(None, meanings), None)

    def _read_test(self, name: str) -> ParsedTest:
        if meaning := self._confirmed("test", name):
            return ParsedTest("other" if meaning == "ignore" else meaning, confirmed=True)
        words = split_words(name)
        roles = {term.role for term in self._terms(words)}
        assays, is_plain = roles & {"diagnostic", "screen"}, not roles & {"unknown", "amount"}
        if "organism" in roles and is_plain and len(assays) < 2 and (assays or "unclear" not in roles):
            return ParsedTest("screen" if "screen" in assays else "diagnostic")
        if self.organism.may_be_in(words):
            return ParsedTest("unclear")
        if self.organism.another_is_in(words):
            return ParsedTest("other")
        if not is_plain or not words:
            return ParsedTest("unknown")
        return ParsedTest("culture" if roles == {"specimen"} or ("culture" in roles and not assays) else "panel")

    def _read_result(self, text: str) -> ParsedResult:
        words = split_words(text)
        terms = [term for term in self._terms(words) if term.role != "remark"]
        roles = {term.role for term in terms}
        assays = sorted(roles & {"diagnostic", "screen"}) or (["screen"] if "unclear" in roles else [])
        pattern = _pattern(terms)
        any_target = tuple("<target>" if part == "<organism>" else part for part in pattern)
        verdict = self._verdicts.get(words) or self._verdicts.get(pattern) or self._verdicts.get(any_target)
        if not text.strip():
            verdict = "void"  # the result is still to come
        if len(assays) > 1:
            verdict = None
        return ParsedResult(
            verdict,
            assay=assays[0] if assays else None,
            only_a_name=verdict == "positive" and _POSITIVE_WORDS.isdisjoint(pattern),
            names_organism="organism" in roles,
            concerns_organism=self.organism.may_be_in(words),
            names_another=self.organism.another_is_in(words),
            may_be_positive=verdict == "positive" or (verdict is None and _sounds_positive(words)),
        )

    def _terms(self, words: Words) -> list[Term]:
        terms, done = [], 0
        for start, end, role in self._roles.find(self.organism.shortened(words)):
            terms += [Term("unknown", word) for word in words[done:start]] + [Term(role, " ".join(words[start:end]))]
            done = end
        return terms + [Term("unknown", word) for word in words[done:]]


def _sounds_positive(words: Words) -> bool:
    return " ".join(words) in _POSITIVE_CODES or any(word in _POSITIVE_WORDS or "positiv" in word for word in words)


def _positive_under(test: ParsedTest, result: ParsedResult, confirmed: bool) -> Reading | None:
    """Return what a positive result counts as under its test, or None if the two leave that in doubt."""
    if test.kind == "screen":
        return None if confirmed or result.assay == "diagnostic" else "void"
    is_in_doubt = result.assay == "screen" or (test.kind == "panel" and result.only_a_name)  # a panel lists its targets
    return "positive" if confirmed or not is_in_doubt else None


def _pattern(terms: list[Term]) -> Words:
    """Write a result as microbiology_results.csv does, with a placeholder for what was looked for."""
    pattern: list[str] = []
    for is_target, run in groupby(terms, key=lambda term: term.role in _TARGET_ROLES):
        together = list(run)
        roles = {term.role for term in together}
        texts = [term.text for term in together if term.role != "organism"]
        if is_target and "organism" in roles and set(texts) <= {"of", "organism"}:
            pattern.append("<organism>")
        elif is_target and roles & {"organism", "diagnostic", "screen", "culture"}:
            pattern.append("<target>")
        else:
            pattern += ["<amount>" if term.role == "amount" else term.text for term in together]
    return tuple(pattern)


def _template(row: str) -> Words:
    return tuple(word for part in row.split() for word in ([part] if part.startswith("<") else split_words(part)))


def _as_reading(meaning: str) -> Reading:
    return "other" if meaning == "ignore" else cast(Reading, meaning)
