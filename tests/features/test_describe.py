import pytest

from wardrisk.features.groups import describe
from wardrisk.vocabulary.cms_files import published_file
from wardrisk.vocabulary.diagnoses import category


@pytest.mark.parametrize(
    ("feature", "words"),
    [
        ("diagnosis:038", "Septicemia (038)"),
        ("diagnosis:042", "HIV disease (042)"),
        ("diagnosis:707-nonPU", "Chronic skin ulcer other than a pressure ulcer (707-nonPU)"),
        ("diagnosis:E849", "Place of occurrence (E849)"),
        ("diagnosis:043", "Diagnosis 043"),
        ("procedure:icd10:0DTE0ZZ", "Resection of Large Intestine, Open Approach (0DTE0ZZ)"),
        ("procedure:cpt:90935", "Procedure 90935 (CPT)"),
        ("procedure:local:DIALYSIS - CRRT", "Procedure: dialysis - crrt"),
        ("medication:vancomycin", "On vancomycin"),
        ("previous_medication:{odd}", "On {odd} in the last stay"),
        ("drug_class:iv fluid", "Drug class: IV fluid"),
        ("lab:bun:creatinine ratio:high", "High BUN:creatinine ratio"),
        ("lab:ph:low", "Low pH"),
        ("vital:heart rate:high", "High heart rate"),
        ("curated:age_70", "Aged 70 or over"),
        ("braden:moisture", "Braden moisture"),
        ("admission_type:emergency", "Admission type: emergency"),
        ("city:new york", "Lives in New York"),
        ("unit:MICU", "Unit: MICU"),
        ("lab_value:ph:latest", "pH, latest"),
        ("vital_value:temperature [°C]:change_48h", "Temperature (°C), change over 48 h"),
        ("lab_value:lactate [mmol/L]:count_6h", "Lactate, times recorded in 6 h"),
        ("event:bmi:latest", "BMI, latest"),
        ("drug_days:cephalosporin:days_on", "Days on drug class: cephalosporin"),
        ("pressure_ulcer", "Pressure ulcer"),
        ("", ""),
    ],
)  # fmt: skip
def test_a_feature_reads_as_words(feature, words):
    assert describe(feature) == words


def test_every_icd9_category_has_a_title():
    lines = published_file("ICD_9_CM_v32_master_descriptions/CMS32_DESC_LONG_DX.txt").read_text("latin-1").splitlines()
    categories = {category(line.split()[0]) for line in lines}

    assert len(categories) > 1200
    assert [name for name in categories if not describe(f"diagnosis:{name}").endswith(f"({name})")] == []
