import random

import pandas as pd
import pytest

from wardrisk.vocabulary.microbiology import read_result

ORGANISM = ["c diff", "cdiff", "clostridium diff", "clostridioides diff", "difficile", "cdi"]
SCREENS = ["gdh", "glutamate dehydrogenase", "antigen"]

CASES = {
    "C. difficile": {
        "positive": [
            "Positive", "POS", "pos.", "+", "++", "(+)", "+ve", "DETECTED", "**Detected**", "Positive (A)", "Reactive",
            "toxin A/B detected", "Toxin A+B positive", "Toxins A and B: detected", "Toxin - Positive",
            "Toxin A negative, toxin B positive", "toxin negative, PCR positive", "toxin negative but PCR positive",
            "GDH positive, toxin positive", "GDH and toxin positive", "GDH+/toxin+", "GDH+ toxin- PCR+",
            "GDH: POS; Toxin: NEG; NAAT: POS", "GDH (+) toxin (+)", "Toxin positive, PCR pending",
            "Toxin not detected. Toxin B gene detected.", "Positive for toxigenic C. difficile by the Acme PCR assay.",
            "Positive (Reference Range-Negative)", "POSITIVE. Called to Dr. Grey at 14:05, read back.",
            "Positive. A negative result does not rule out infection.", "CLOSTRIDIUM DIFFICILE",
            "Toxigenic C. difficile POSITIVE; 027/NAP1/BI PRESUMPTIVE NEGATIVE", "Positive, NAP1 not detected",
            "Toxigenic C. diff positive 027 presumptive positive", "Positive, susceptibilities pending",
            "Clostridioides (Clostridium) difficile detected", "Positive for C. difficile antigen and toxin",
            "EIA negative, PCR positive", "PCR positive / EIA negative", "GDH positive, EIA positive", "Low positive",
            "Indeterminate; PCR positive", "Positive - repeated", "Positive. Test of cure is not indicated.",
            "PCR positive, toxin negative: likely colonisation",
        ],
        "negative": [
            "Negative", "NEG", "-", "−", "-ve", "not detected", "NOT-DETECTED", "None detected", "Non-reactive",
            "No growth", "no C. difficile isolated", "No toxin detected", "C. difficile, not detected",
            "C. difficile\nNot detected", "C. difficile toxin was not detected", "GDH negative", "GDH-/toxin-",
            "GDH and toxin negative", "GDH positive, toxin negative, PCR negative", "non-toxigenic",
            "Non-toxigenic C. difficile isolated", "C. difficile isolated (nontoxigenic)", "No evidence of C. diff",
            "Negative for toxigenic C. difficile by the Acme DNA amplification assay. (Reference Range-Negative).",
            "Negative for toxin. A positive result may reflect carriage.", "Negative; previously reported as positive",
            "Negative, internal control positive", "Neither GDH nor toxin detected", "Toxin A or B not detected",
            "Toxigenic C. difficile NEGATIVE; 027 presumptive negative", "Clostridium species, not difficile",
            "Not Detected - no further testing",
        ],
        "void": [
            None, "", " ", "Pending", "CANCELLED", "Canceled - formed stool", "Indeterminate", "invalid", "+/-", "QNS",
            "Test not performed", "N/A", "Equivocal, please repeat", "Presumptive positive", "presumptive",
            "GDH positive", "Antigen detected", "Ag positive", "Positive (GDH only)", "Positive for GDH antigen",
            "GDH positive, toxin negative", "GDH positive toxin negative", "GDH + toxin -", "GDH+/Tox-",
            "Positive for GDH and negative for toxin", "GDH detected, no toxin detected", "GDH (+), toxin (-)",
            "Toxin negative, PCR pending", "GDH positive; PCR to follow", "027 presumptive negative",
            "Rejected. Patient positive within 7 days", "C. difficile isolated, toxin not detected",
            "GDH positive, EIA negative", "GDH (EIA): positive", "EIA: positive for GDH",
            "Invalid - inhibitors present",
        ],
        "other": ["Clostridium perfringens", "Clostridium perfringens toxin detected"],
        "unreadable": [
            "see comment", "___", "1", "0", "ND", "abnormal", "positive?", "possible positive", "false positive",
            "History of C. difficile", "C. difficile not ruled out", "Positive Negative", "Positive; cancelled",
            "Positive. Corrected to negative.", "Negative. Amended to positive.", "C. difficile toxin", "PCR",
            "Toxin positive. Cancelled.", "never detected", "free of C. difficile",
            "Salmonella detected", "Negative for Salmonella", "PCR + toxin negative", "not negative", "positiv",
            "Reference range: negative", "Clostridium species", "Previously positive", "positive " * 1000,
        ],
    },
    "C. difficile Toxin antigen assay": {"positive": ["POSITIVE", "Antigen detected"], "void": ["GDH positive"]},
    "C diff toxin/antigen": {"positive": ["Positive"], "void": ["Antigen positive", "Antigen pos, toxin neg"]},
    "Clostridioides difficile GDH Ag": {
        "void": ["Positive", "C. difficile detected", "Positive, reflex to PCR", "Positive see toxin result"],
        "negative": ["Negative"],
    },
    "C. diff GDH and toxin": {"unreadable": ["GDH positive toxin (negative)"], "positive": ["Positive"]},
    "C.diff glutamate dehydrogenase with reflex to PCR": {"void": ["Positive"], "positive": ["PCR positive"]},
    "CDIFF_PCR": {"positive": ["Detected", "Positive, toxin negative"], "negative": ["Not Detected"]},
    "C. difficile 027/NAP1/BI": {"void": ["Presumptive negative", "Presumptive positive", "Not detected"]},
    "C. difficile toxin B PCR with NAP1": {"negative": ["Negative"], "positive": ["Positive"]},
    "Stool culture": {
        "positive": [
            "Clostridium difficile", "Heavy growth of Clostridioides difficile", "3+ C. difficile",
            "Norovirus not detected, C. difficile detected", "Clostridium difficile. No Salmonella isolated.",
            "C. difficile ribotype 027 isolated", "Salmonella and C. difficile isolated",
        ],
        "negative": [
            "No Salmonella, Shigella or C. difficile isolated", "Negative for Salmonella, Shigella and C. difficile",
            "C. difficile, Salmonella and Shigella not detected", "Norovirus detected; C. difficile not detected",
            "C. difficile not detected. E. coli detected, toxin positive",
        ],
        "void": ["Presumptive C. difficile"],
        "other": [None, "Positive", "Clostridium perfringens", "cancelled", "gibberish"],
        "unreadable": [
            "No Salmonella, C. difficile isolated", "C. difficile, Salmonella not isolated", "Consider C. difficile",
            "Negative for Salmonella, C. difficile", "Suggest testing for C. diff",
        ],
    },
    "C diff PCR internal control": {"other": ["Positive"]},
    "Cell differential": {"other": ["Positive"]},
    "Stool panel (excludes C. diff)": {"other": ["Positive"]},
}  # fmt: skip
ROWS = [(test, result, want) for test, wants in CASES.items() for want, results in wants.items() for result in results]


@pytest.mark.parametrize(("test", "result", "reading"), ROWS, ids=lambda value: str(value)[:60])
def test_a_result_reads_as_a_microbiologist_would_read_it_in_any_case(test, result, reading):
    for case in (str, str.lower, str.upper):
        assert read_result(case(test), result and case(result), ORGANISM, SCREENS) == reading


def test_a_result_of_several_assays_is_positive_only_if_toxin_or_pcr_is():
    rng = random.Random(0)
    verdicts = {True: ["positive", "POS", "detected", "(+)"], False: ["negative", "neg", "not detected", "(-)"]}
    for _ in range(1000):
        assays = {name: rng.random() < 0.5 for name in rng.sample(["GDH", "Toxin A/B", "PCR"], rng.randint(1, 3))}
        colon, pause = rng.choice([" ", ": ", " - ", " = "]), rng.choice([", ", "; ", ". ", " ", " / ", "\n", " and "])
        result = pause.join(name + colon + rng.choice(verdicts[found]) for name, found in assays.items())

        reading = read_result("C. diff", result, ORGANISM, SCREENS)

        is_case = assays.get("Toxin A/B") or assays.get("PCR")
        assert reading in (["positive"] if is_case else ["negative", "void"]), result


@pytest.mark.parametrize(
    ("test", "result", "reading"),
    [
        ("MRSA screen", "Positive for methicillin-resistant Staph aureus", "positive"),
        ("MRSA screen", "No MRSA isolated.", "negative"),
        ("Wound culture", "Moderate growth of MRSA", "positive"),
        ("Wound culture", "Staph aureus", "other"),
    ],
)
def test_another_organism_needs_only_its_phrases(test, result, reading):
    assert read_result(test, result, ["MRSA", "methicillin resistant staph aureus"], []) == reading


def test_every_result_in_the_mimic_demo_is_read(test_data):
    rows = pd.read_csv(test_data / "mimic-iv-demo/hosp/microbiologyevents.csv.gz", dtype="str")
    results = rows["org_name"].fillna(rows["comments"]).fillna("")

    readings = pd.Series([read_result(*row, ORGANISM, SCREENS) for row in zip(rows["test_name"], results, strict=True)])

    tested = rows["test_itemid"].isin(["90221", "90233"])
    assert readings[tested].value_counts().to_dict() == {"negative": 38, "positive": 10, "void": 8}
    assert set(readings[~tested]) == {"other"}
