"""Reduces a laboratory's prose to one letter a term, so that the grammar of results can be a few patterns.

O the organism     S a screen         T toxin           G gene, or a cytotoxic strain     R a strain's type
+ positive         f found            - negative        n no, not                         z non-toxigenic
v no result        p presumptive      ? doubt           # a remark begins                 b a method follows
& and              | or               > reflex to       , . pauses                        x any other word
E an immunoassay   k a relative of the organism: its genus, with another species
"""

import re
from collections.abc import Sequence

_TERMS = {
    "T": "toxin, toxins, tox, toxin a, toxins a, tox a, toxa, toxb, toxab, cytotoxin, cytotoxicity, cdt",
    "G": "pcr, naat, naa, dna, rna, gene, genes, tcdb, tcda, tcd, lamp, molecular, nucleic, amplification, toxigenic, "
    "toxinogenic, toxogenic, toxin producing",
    "E": "eia, elisa, immunoassay",
    "R": "027, o27, nap, nap1, bi, ribotype, hypervirulent, binary toxin, epidemic strain, tcdc",
    "+": "positive, pos, positve, postive, reactive, yes",
    "f": "detected, detectable, isolated, present, found, seen, identified, growth, grown, recovered, confirmed",
    "-": "negative, neg, negatve, absent, undetected, undetectable, notdetected, nonreactive, non reactive, "
    "not reactive, not positive, non detected, non detectable, ruled out",
    "n": "no, not, none, nil, neither, without, excluding, excludes, except, other than",
    "z": "non toxigenic, nontoxigenic, not toxigenic, non toxinogenic, nontoxinogenic, non toxin producing, atoxigenic",
    "v": "pending, in progress, in process, to follow, awaited, awaiting, cancelled, canceled, cancel, cancellation, "
    "indeterminate, indet, equivocal, inconclusive, borderline, invalid, inhibited, inhibitory, unresolved, error, "
    "rejected, reject, unsuitable, unacceptable, unsatisfactory, insufficient, inadequate, qns, not sufficient, tnp, "
    "not done, not performed, not tested, not processed, not run, not received, not collected, not indicated, "
    "not applicable, not available, not reported, not determined, no result, no specimen, no sample, unable to, "
    "n a, duplicate, discontinued, leaked, credited, inhibitors present, inhibitors detected",
    "p": "presumptive, presumptively, presumed, preliminary, prelim, provisional, unconfirmed, not confirmed, "
    "not yet confirmed",
    "?": "possible, possibly, probable, probably, likely, unlikely, suspected, suspect, suspicious, query, if, may, "
    "might, cannot, could, rule out, r o, not ruled out, not excluded, not negative, false, previous, previously, "
    "prior, history, hx, known, recent, within, last",
    "#": "reference, ref, normal range, normal value, expected, previously reported, a positive, a negative, "
    "positive results, negative results, control, positive control, negative control, called, phoned, notified, "
    "read back, reported to, susceptibility, susceptibilities, sensitivities, test of cure, "
    "likely colonization, likely colonisation, possible colonization, possible colonisation",
    "b": "by, via, using",
    "&": "and",
    "|": "or, nor",
    ",": "but, however, see",
    ">": "reflex, reflexed, rflx, rfx",
    "": "a, b, ab, the, an, of, for, is, was, are, were, has, been, be, in, on, to, with, w, this, both, only, also, "
    "result, results, final, test, tests, tested, testing, assay, screen, screening, low, high, acid, "
    "rt, real, time, rapid, stool, feces, faeces, fecal, faecal, specimen, sample, culture, cultures, organism, "
    "organisms, isolate, strain, strains, target, sequence, sequences, evidence, presence, heavy, moderate, light, "
    "scant, scanty, sparse, rare, few, many, abundant, weak, weakly, strong, strongly, colonies, cfu, ml, abnormal, "
    "critical, value, interpretation, comment, comments, note, below, after, at, hours, hrs, h, day, days, date",
}
_LETTERS = {tuple(term.split()): letter for letter, terms in _TERMS.items() for term in terms.split(", ")}
_LONGEST = max(map(len, _LETTERS))
_ABBREVIATIONS = {"ag": "antigen", "ags": "antigen"}
_WORD = re.compile(r"([^\W_]+)")
_PAUSE = re.compile(r"[.;\n|,()\[\]]")
_SIGNS = [
    (re.compile(pattern), words)
    for pattern, words in [
        (r"\+ ?/ ?-|±", " equivocal "),
        (r"\( ?\+ ?\)", " positive "),
        (r"\( ?- ?\)", " negative "),
        (r"\ba ?\+ ?b\b", " a b "),
        (r"\b[1-4]\+", " heavy "),
        (r"\+ ?ve\b", " positive "),
        (r"-ve\b", " negative "),
        # Where a result ends in a sign, a sign between two assays is a verdict too: "GDH + toxin -".
        (r"(?<=[a-z]) ?- (?=\w+ ?[+-]\W*$)", " negative "),
        (r"(?<=[a-z]) \+ (?=\w+ ?[+-]\W*$)", " positive "),
        (r"(?<=[\w ])\+(?=\w)|(?<=\w) \+ (?=\w)", " possibly "),  # "and" or "positive"
        (r"\++", " positive "),
        (r"(?<!-)-(?= *(?:$|[,;/)]))", " negative "),
        (r"\?", " possibly "),
    ]
]


def letters(text: str, organism: Sequence[str], screens: Sequence[str], *, signs: bool) -> str:
    """With `signs`, plus and minus are read as verdicts.

    >>> letters("C. difficile GDH +, toxin not detected", ["c diff"], ["gdh"], signs=True)
    'OS+,Tnf'
    """
    text = re.sub(r"[‐-―−]", "-", text.casefold().strip())  # noqa: RUF001
    for sign, meaning in _SIGNS if signs else []:
        text = sign.sub(meaning, text)
    gaps, words = _split(text)
    phrases = [(_split(phrase.casefold())[1], "O") for phrase in organism]
    genera = {phrase[0] for phrase, _ in phrases if len(phrase) > 1 and len(phrase[0]) > 2}
    phrases += [(_split(phrase.casefold())[1], "S") for phrase in screens]
    phrases = sorted((phrase for phrase in phrases if phrase[0]), key=lambda phrase: -len(phrase[0]))

    found, at = "", 0
    while at < len(words):
        letter, length = _study_term(words, at, phrases) or _common_term(words, gaps, at)
        if letter == "x" and words[at] in genera:
            letter = "x" if words[at + 1 : at + 2] in (["sp"], ["spp"], ["species"]) else "k"
        either = letter == "S" and "/" in gaps[at]  # "toxin/antigen" is two assays, "toxin antigen" one
        aside = " - " in gaps[at] and found.endswith(tuple("+-fv"))  # "positive - repeated"
        found += (_pause(gaps[at]) or ("," if aside else "&" if either else "")) + letter
        at += length
    return re.sub(r"k,?O", "O", found)  # "Clostridioides (Clostridium) difficile"


def names(text: str, phrases: Sequence[str]) -> bool:
    """Whether one of `phrases` is in `text`, whatever the case and punctuation."""
    plain = _plain(text)
    return any(_plain(phrase) in plain for phrase in phrases if _WORD.search(phrase))


def _plain(text: str) -> str:
    return " " + " ".join(_split(text.casefold())[1])


def _split(text: str) -> tuple[list[str], list[str]]:
    """The words, and what stands before each."""
    parts = _WORD.split(text)
    return parts[::2], [_ABBREVIATIONS.get(word, word) for word in parts[1::2]]


def _pause(gap: str) -> str:
    if re.search(r"[.;\n|]", gap):
        return "."
    return "," if _PAUSE.search(gap) else "&" if "&" in gap else ""


def _study_term(words: list[str], at: int, phrases: list[tuple[list[str], str]]) -> tuple[str, int] | None:
    """Only a phrase's last word may be cut short: "c diff" is in "C. difficile" but not in "cell differential"."""
    for phrase, letter in phrases:
        if " ".join(words[at : at + len(phrase)]).startswith(" ".join(phrase)):
            return letter, len(phrase)
    return None


def _common_term(words: list[str], gaps: list[str], at: int) -> tuple[str, int]:
    for length in range(min(_LONGEST, len(words) - at), 0, -1):
        letter = _LETTERS.get(tuple(words[at : at + length]))
        if letter is not None and not _PAUSE.search("".join(gaps[at + 1 : at + length])):
            return letter, length
    return "" if words[at].isdigit() else "x", 1
