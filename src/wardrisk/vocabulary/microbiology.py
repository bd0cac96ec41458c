"""Reads a microbiology result as a laboratory words it. What is not understood is unreadable, never guessed.

The patterns here are over the letters of `laboratory_terms`.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from wardrisk.vocabulary.laboratory_terms import letters, names

Reading = Literal["positive", "negative", "void", "other", "unreadable"]
LONGEST_RESULT = 5000  # characters; a longer text is a report, not a result

_SUBJECT = "[OSTGRxk?]"
_VERDICT = "[-+vz]"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"#[^.,]*", ""),  # "Reference range: negative"
        # A bare "EIA" is the toxin's where it follows a screen's verdict; as a negative, it does not matter whose.
        (r"(S[-+fn]+[,.&]*)E(?=[-+fn])|(^|[-+f][,.&]*)E(?=-|nf)", r"\1\2T"),
        (r"E", ""),
        (r"b[xSTG]*", lambda method: re.sub("[bx]", "", method[0])),  # "by the Cepheid PCR assay"
        (r">", ","),
        (r"([,.])[,.]*", lambda pauses: "." if "." in pauses[0] else ","),
        (r"p,?(?:n?f|[-+])|(?:n?f|[-+]),?p|p", "v"),
        (r"nf+", "-"),
        (r"n([OSTGRxk,&]*\|[OSTGRxk]+|[OSTGRxk&]+)f+", lambda no: "-" + no[1].replace(",", "")),  # "no A, B or C seen"
        (r"n[OSTGRxk]+,[OSTGRxk,&]+f", r"?\g<0>?"),  # "no A, B seen": was B?
        (r"n(?=[OSTG]|$)", "-"),
        (r"n", "?"),
        (r"f", "+"),
        (r"\+*z([OR]*)\+*", r"z\1"),
        (r"([-+v])\1+", r"\1"),
        # A list shares its verdict: "negative for A, B and C", "A, B and C negative".
        (rf"(?<![^.,]){_VERDICT}{_SUBJECT}+(?:,{_SUBJECT}+)*,?[&|]{_SUBJECT}+(?![^.,])", lambda m: _unbroken(m[0])),
        (rf"(?<![^.,]){_SUBJECT}+(?:,{_SUBJECT}+)*,?[&|]{_SUBJECT}+{_VERDICT}", lambda m: _unbroken(m[0])),
        (r"(?<![^.,])(?:[xk]+&O|O&[xk]+)\+", "O+"),
        (rf"(?<={_VERDICT})&", ","),
        (r"[&|]", ""),
        # With no "and" or "or", the verdict may or may not reach it: "C. difficile, Salmonella not isolated".
        (r"(?<![^.,])O+(?=(?:,[xk]+)+-)", "O?"),
        (r"((?<![^.,])-[xk]+(?:,[xk]+)*,)O+(?![^.,])", r"\1O?"),
        # A verdict standing alone belongs to the subject that stands alone beside it: "GDH (+)", "positive, GDH only".
        (rf"(?<![^.,])((?:{_SUBJECT}+,)?{_SUBJECT}+)[,.]+({_VERDICT})(?![^.,])", lambda m: _unbroken(m[0])),
        (rf"(?<![^.,])({_VERDICT})[,.]+([OSR?]+)(?![^.,])", r"\1\2"),
    ]
]


class Finding(NamedTuple):
    subject: str
    verdict: str  # empty where the subject is only named


def read_result(test: str | None, result: str | None, organism: Sequence[str], screens: Sequence[str]) -> Reading:
    """What a result says about an organism, which the test or the result names by one of the phrases in `organism`.

    `screens` name the assays whose positive needs confirming.

    >>> for result in ("Not detected", "GDH positive, toxin negative", "toxin negative, PCR positive", "see note"):
    ...     print(read_result("C. difficile panel", result, organism=["c diff"], screens=["gdh"]))
    negative
    void
    positive
    unreadable
    """
    test, result = test or "", (result or "").strip()
    if not (names(test, organism) or names(result, organism)):
        return "other"
    asked = letters(test, organism, screens, signs=False)
    said = letters(result, organism, screens, signs=len(result) <= LONGEST_RESULT)
    targeted = "O" in asked and "nO" not in asked
    if (not targeted and "O" not in said) or names(test, ["internal control"]):
        return "other"
    if not result:
        return "void"
    if len(result) > LONGEST_RESULT:
        return "unreadable"
    if "O" not in said and re.fullmatch(r"[-+fn]*kx+T?[-+fn]*", said):
        return "other"
    if "T" not in said and "TS" in asked and said.count("S") == 1 and asked.count("S") == 1:
        said = said.replace("S", "TS") if _same_screen(test, result, screens) else said
    for pattern, replacement in _REWRITES:
        said = pattern.sub(replacement, said)  # type: ignore[call-overload]
    findings = [finding for clause in re.split("[,.]", said) for finding in _findings(clause)]
    if not targeted:
        findings = _about_the_organism(findings)
    return _reading(findings, _assay_asked(asked) if targeted else _assay(asked.replace("R", "")))


def _unbroken(terms: str) -> str:
    return re.sub("[,.]", "", terms)


def _same_screen(test: str, result: str, screens: Sequence[str]) -> bool:
    """Whether the result's "antigen" is the one of a test called "toxin antigen"."""
    return any(names(test, [screen]) and names(result, [screen]) for screen in screens)


def _findings(clause: str) -> Iterator[Finding]:
    """Pair subjects with the verdicts after them, or else before them. "!" marks a pairing that cannot be told."""
    subjects, verdicts = re.split(_VERDICT, clause), re.findall(_VERDICT, clause)
    if re.fullmatch(r"O*S+\+[TG]+", clause):  # "GDH positive toxin"
        yield Finding(clause + "!", "+")
    elif len(verdicts) < 2:
        if clause:
            yield Finding("".join(subjects), "".join(verdicts))
    elif not subjects[-1]:
        yield from map(Finding, subjects, verdicts)
    elif not subjects[0].strip("O"):
        yield from (Finding(subjects[0] + subject, v) for subject, v in zip(subjects[1:], verdicts, strict=True))
    else:
        yield from (Finding("".join(subjects) + "!", verdict) for verdict in verdicts)


def _about_the_organism(findings: list[Finding]) -> list[Finding]:
    """Of a culture or panel that reports several organisms, the findings on ours."""
    kept, ours = [], True
    for finding in findings:
        if re.search("[Oxk]", finding.subject):
            ours = "O" in finding.subject
        if ours:
            kept.append(finding)
    return kept


def _assay(subject: str) -> str:
    """The most telling assay in a subject: "toxin antigen" is a toxin assay, and "toxin gene" a PCR."""
    return next((assay for assay in "RGTS" if assay in subject), "")


def _assay_asked(test: str) -> str:
    first_step = test.partition(">")[0]  # a reflex test has a row of its own
    return _assay(first_step.replace("R", "") if "T" in first_step else first_step)


def _is_clear(finding: Finding) -> bool:
    """A positive must hold no word that we do not know. "No Salmonella or C. difficile" and "cancelled: leaked" may."""
    subject, verdict = finding
    if verdict == "v":
        return "!" not in subject
    if re.search("[?!]", subject):
        return False
    if not verdict:
        return bool(re.fullmatch("G?O+R*", subject))  # a culture names what grew
    return not re.search("[xk]", subject) or (verdict in "-z" and bool(re.search("[OSTG]", subject)))


def _reading(findings: list[Finding], asked: str) -> Reading:
    clear = [finding for finding in findings if _is_clear(finding)]
    unclear = [finding for finding in findings if not _is_clear(finding)]
    stated = [finding for finding in clear if finding.verdict]
    if not stated and any("?" in finding.subject for finding in unclear):
        return "unreadable"
    if not any(_assay(finding.subject) != "R" for finding in stated):
        stated += [Finding(finding.subject.replace("R", ""), "+") for finding in clear if not finding.verdict]
    overall = {finding.verdict for finding in stated if not _assay(finding.subject)}
    if "+" in overall and overall & {"-", "v"}:
        return "unreadable"

    reading = _weigh({(_assay(subject) or asked) + verdict for subject, verdict in stated})
    if reading == "positive":
        contrary = any(finding.verdict in ("-", "z", "v") or finding.subject == "?" for finding in unclear)
        withdrawn = stated[-1].verdict == "v" and not _assay(stated[-1].subject)
        doubted = contrary or withdrawn or ("-" in overall and asked not in ("S", "R"))
    else:  # "rejected: positive within 7 days" speaks of another specimen
        doubted = any(v == "+" and (reading != "void" or "?" not in subject) for subject, v in unclear)
    return "unreadable" if doubted else reading


def _weigh(outcomes: set[str]) -> Reading:
    """The reading of a set of assays, each followed by its verdict; a verdict alone is of an unnamed assay."""
    if outcomes & {"T+", "G+", "R+"}:
        return "unreadable" if any("z" in outcome for outcome in outcomes) else "positive"
    if "G-" in outcomes or any("z" in outcome for outcome in outcomes):
        return "negative"
    if "+" in outcomes and not outcomes & {"T-", "Tv", "Gv", "S+"}:
        return "positive"
    if outcomes & {"+", "S+", "Gv", "Tv"}:
        return "negative" if outcomes >= {"S+", "-"} else "void"
    if outcomes & {"-", "S-", "T-"}:
        return "negative"
    return "void" if outcomes else "unreadable"
