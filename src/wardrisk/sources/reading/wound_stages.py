"""Reads a pressure injury's stage, for every source.

The phrases are model-labelled: a language model compiled them, and no clinician has checked them.
"""

import re

from wardrisk.sources.reading.words import Unreadable, word

HEALED = "healed"
# A text is read only if it consists of these phrases and the words in FILLERS, and its phrases agree.
PHRASES = {
    "1": "1, i, one, intact color chg, red unbroken, non blanchable erythema, nonblanchable erythema, "
    "non blanching erythema, nonblanchable erythema of intact skin, non blanchable erythema of intact skin",
    "2": "2, ii, two, part thickness, partial thickness, through dermis, "
    "partial thickness skin loss with exposed dermis, partial thickness skin loss through epidermis and or dermis "
    "ulcer may present as an abrasion blister or shallow crater",
    "3": "3, iii, three, full thickness, through fascia, full thickness skin loss that may extend down to "
    "underlying fascia ulcer may have tunneling or undermining",
    "4": "4, iv, four, to bone, full thickness skin and tissue loss, full thickness skin loss with damage to muscle "
    "bone or supporting structures tunneling or undermining may be present",
    "unstageable": "u, us, unstageable, unstagable, nonstageable, non stageable, unable to stage, unable to be staged, "
    "wound is covered with eschar, obscured full thickness skin and tissue loss",
    "deep tissue": "dti, dtpi, sdti, deep tiss, deep tissue, suspected deep tissue, suspected dti",
    "unstaged": "unstaged, present, unspecified, unknown, mucosal, mucosal membrane, other remarks, unable to assess, "
    "unable to assess dressing not removed",
    "none": "none, 0, no, n a, not applicable, not present",
    HEALED: "healed, resolved",
}
FILLERS = "stage, category, grade, cat, stg, pressure, injury, ulcer, sore, induced, damage, skin loss, npuap, npiap, "
FILLERS += "disorder, finding, so stated"

_MEANINGS = {phrase: meaning for meaning, phrases in PHRASES.items() for phrase in phrases.split(", ")}
_LONGEST_FIRST = sorted([*_MEANINGS, *FILLERS.split(", ")], key=len, reverse=True)
_PHRASE = re.compile(rf"\b(?:{'|'.join(_LONGEST_FIRST)})\b")


def stage(text: str) -> str:
    """Return 1 to 4, unstageable, deep tissue, unstaged (an injury with no stage given), or none.

    >>> stage("2 - Stage II"), stage("Deep tissue pressure injury"), stage(""), stage("Stage 2 (healed)")
    ('2', 'deep tissue', 'unstaged', 'none')
    """
    written = "n a" if text.strip().lower() == "n/a" else word(text) or ""
    words = " ".join(re.findall(r"\d+|[^\W\d_]+|[?<>+]", re.sub(r"(?<=\d)[.,]0\b", "", written)))
    meanings = {_MEANINGS[phrase] for phrase in _PHRASE.findall(words) if phrase in _MEANINGS}
    stages = meanings - {HEALED, "unstaged"}
    denies_healing = {HEALED, "none"} <= meanings
    if _PHRASE.sub("", words).strip() or len(stages) > 1 or denies_healing:
        raise Unreadable("Write 1, 2, 3, 4, unstageable or deep tissue.")
    return "none" if HEALED in meanings else next(iter(stages), "unstaged")
