import random

import pandas as pd
import pytest

from wardrisk.sources.wordings import Wording, Wordings
from wardrisk.vocabulary.plain_results import ResultReader
from wardrisk.vocabulary.shipped import shipped_rows

ORGANISM = ["c diff", "cdiff", "clostridium diff", "clostridioides diff", "difficile", "cdi"]
SCREENS = ["gdh", "glutamate dehydrogenase", "antigen"]
CDIFF, MRSA = ResultReader(ORGANISM, SCREENS), ResultReader(["MRSA"], [])

CDIFF_CASES = {
    "C. difficile toxin PCR": {
        "positive": [
            "Positive", "POS", "pos.", "+", "(+)", "+ve", "**Detected**", "Positive (A)", "toxin A/B detected",
            "Toxin A+B positive", "Toxin - Positive", "CLOSTRIDIUM DIFFICILE", "Positive (qualifier value)",
            "Positive for toxigenic C. difficile by PCR. (Reference Range-Negative)",
        ],
        "negative": [
            "Negative", "-", "−", "-ve", "NOT-DETECTED", "not_detected", "None detected", "C. difficile -",
            "C. difficile (-)", "no C. difficile isolated", "C. difficile\nNot detected", "No evidence of C. diff",
        ],
        "void": [None, " ", "Pending", "CANCELLED", "Indeterminate", "+/-", "QNS", "N/A", "Test not performed"],
        "unread": [
            "see comment", "___", "1", "0", "ND", "abnormal", "positive?", "false positive", "Presumptive positive",
            "History of C. difficile", "Positive Negative", "Positive; cancelled", "C. difficile toxin", "No PCR",
            "Reference range: negative", "GDH positive", "GDH positive, toxin negative", "Tox-/PCR+", "Stool present",
            "Positive. Called to Dr Grey", "Non-toxigenic C. difficile", "- C. difficile", "C. difficile?", "<LOD",
            "No. Toxin detected", "C. diff screen positive",
            "Salmonella detected", "Toxin- PCR positive", "Detected/Not detected", "positive " * 1000, "No specimen",
        ],
    },
    "Clostridioides difficile GDH Ag": {
        "void": ["Positive", "C. difficile detected"], "negative": ["Negative"], "unread": ["Toxin positive"],
    },
    "C. difficile": {"unread": ["C. difficile"]},
    "Stool culture": {
        "positive": ["Clostridium difficile", "Heavy growth of Clostridioides difficile", "3+ C. difficile"],
        "negative": ["No C. difficile isolated"],
        "other": [None, "Positive", "Clostridium perfringens", "cancelled", "Difficult to interpret"],
        "unread": ["No Salmonella, C. difficile isolated", "Consider C. difficile", "Clostridium dificile", "Toxin +"],
    },
    "Gastrointestinal pathogen panel": {
        "positive": ["C. difficile toxin A/B: Detected"],
        "other": ["Norovirus detected", "Negative"],
        "unread": ["Detected", "C. difficile", "Negative. Targets: Campylobacter, C. difficile"],
    },
    "CDAB": {"unread": ["Y", "1"], "other": ["N"]},
    "Reason for isolation": {"unread": ["C. difficile", "C. diff positive"]},
}  # fmt: skip
# What "Positive" means under each test's name.
CDIFF_TESTS = {
    "positive": [
        "Clostridioides difficile toxin A+B [Presence] in Stool by Immunoassay", "C dif tox A+B Stl Ql", "CDIFF_PCR",
        "Clostridioides (Clostridium) difficile toxin", "C. difficile Toxin antigen assay", "C. diff toxin screen",
    ],
    "void": ["C. difficile antigen", "Clostridioides difficile glutamate dehydrogenase [Presence] in Stool"],
    "other": ["MRSA screen", "Influenza A PCR", "Blood culture", "Shiga toxin", "Occult blood"],
    "unread": [
        "CDTOX", "CDT", "TOXINEIACDIF", "CDIFFAG", "C DIFFAG", "LAB253", "Toxin A/B EIA", "CD culture", "tcdB gene",
        "C. difficle toxin", "C diff screen", "C diff EIA", "C diff toxin/antigen", "C diff GDH with reflex to PCR",
        "C. difficile toxin B IgG", "C diff Ab", "C diff PCR internal control", "History of C. diff", "CDI risk",
        "C diff toxin, antigen", "Clostridium toxin",
        "C. difficile 027/NAP1", "C. difficile binary toxin", "GI panel w/o C. diff", "Norovirus and C. diff PCR",
    ],
}  # fmt: skip
MRSA_CASES = {
    "MRSA screen": {
        "positive": ["Positive for methicillin-resistant Staph aureus", "MRSA isolated"],
        "negative": ["No MRSA isolated."],
        "unread": ["STAPH AUREUS COAG +", "MSSA detected", "Not MRSA"],
    },
    "Methicillin resistant Staphylococcus aureus (MRSA) DNA [Presence] in Nose by NAA with probe detection": {
        "positive": ["Detected"], "negative": ["Not detected"],
    },
    "Wound culture": {
        "positive": ["Moderate growth of MRSA"],
        "other": ["Escherichia coli"],
        "unread": ["Staphylococcus aureus, oxacillin resistant", "Staph aureus, not MRSA", "Methicillin sensitive SA"],
    },
    "mecA gene": {"unread": ["Detected"]},
    "MRSA/MSSA PCR": {"unread": ["Detected"]},
    "MRSAPCR": {"unread": ["Detected"]},
    "MRSA decolonization": {"unread": ["Positive"]},
    "C. difficile toxin PCR": {"other": ["Detected"]},
}  # fmt: skip


def cases(reader, tests):
    return [(reader, test, text, want) for test, by in tests.items() for want, texts in by.items() for text in texts]


@pytest.mark.parametrize(
    ("reader", "test", "result", "reading"),
    [
        *cases(CDIFF, CDIFF_CASES),
        *((CDIFF, test, "Positive", reading) for reading, tests in CDIFF_TESTS.items() for test in tests),
        *cases(MRSA, MRSA_CASES),
    ],
    ids=lambda value: "" if isinstance(value, ResultReader) else str(value)[:40],
)
def test_only_a_plain_test_and_result_are_read_unaided(reader, test, result, reading):
    for case in (str, str.lower, str.upper):
        assert reader.read(case(test), result and case(result)).reading == reading


@pytest.mark.parametrize(
    ("organism", "test", "result", "reading"),
    [
        ("klebsiella pneum", "Blood culture", "Klebsiella pneumoniae", "positive"),
        ("klebsiella pneum", "Blood culture", "K. pneumoniae", "unread"),
        ("influenza a", "Influenza A PCR", "Detected", "positive"),
        ("influenza a", "Flu A PCR", "Detected", "unread"),
        ("influenza a", "Influenza B PCR", "Detected", "unread"),
        ("legionella", "Legionella urine antigen", "Positive", "positive"),
        ("burkholderia", "Sputum culture", "Burkolderia", "unread"),
        ("vre", "vanA PCR", "Detected", "unread"),
    ],
)
def test_any_organism_needs_only_its_name(organism, test, result, reading):
    assert ResultReader([organism], []).read(test, result).reading == reading


def test_one_unknown_word_anywhere_stops_a_positive_from_being_read():
    rng = random.Random(0)
    known = [row["word"] for row in shipped_rows("microbiology_words") if row["role"] in ("diagnostic", "specimen")]
    for _ in range(500):
        texts = [["C. difficile", *rng.sample(known, 2)], ["C. difficile", "detected"]]
        spoilt = rng.choice(texts)
        spoilt.insert(rng.randint(0, len(spoilt)), rng.choice(["previously", "control", "if", "?", "kein", "IgG"]))

        assert CDIFF.read(*map(" ".join, texts)).reading == "unread", texts


def test_the_site_settles_what_is_not_plain_and_corrects_what_is():
    confirmed = [
        Wording("test", "CDTOX", "diagnostic", organism="c diff"),
        Wording("test", "C diff screen", "screen", organism="C. difficile"),
        Wording("test", "C. difficile culture", "ignore", organism="c diff"),
        Wording("test", "LAB253", "diagnostic", organism="mrsa"),
        Wording("result", "1", "positive", organism="c diff"),
        Wording("result", "Positive. Called to ...", "positive", test="CDTOX", organism="c diff"),
    ]
    reader = ResultReader(ORGANISM, SCREENS, Wordings(confirmed))
    expected = {
        ("cdtox", "Detected"): "positive",
        ("cdtox", "Not detected"): "negative",
        ("cdtox", "1"): "positive",
        ("cdtox", "POSITIVE. Called to Dr Grey"): "positive",
        ("cdtox", "see note"): "unread",
        ("C diff screen", "Positive"): "void",
        ("C diff screen", "1"): "unread",
        ("C. difficile culture", "Positive"): "other",
        ("LAB253", "Positive"): "unread",  # confirmed for another organism
        ("MRSA screen", "1"): "other",
    }

    assert {pair: reader.read(*pair).reading for pair in expected} == expected


def test_every_result_in_the_mimic_demo_is_read(test_data):
    rows = pd.read_csv(test_data / "mimic-iv-demo/hosp/microbiologyevents.csv.gz", dtype="str")
    results = rows["org_name"].fillna(rows["comments"]).fillna("")

    readings = pd.Series([CDIFF.read(*row).reading for row in zip(rows["test_name"], results, strict=True)])

    tested = rows["test_itemid"].isin(["90221", "90233"])
    assert readings[tested].value_counts().to_dict() == {"negative": 38, "positive": 10, "void": 8}
    assert set(readings[~tested]) == {"other"}
