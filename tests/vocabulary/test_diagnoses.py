import pandas as pd
import pytest

from wardrisk.vocabulary.cms_files import published_file
from wardrisk.vocabulary.vocabulary import are_listed

ICD9_DIAGNOSES = "ICD_9_CM_v32_master_descriptions/CMS32_DESC_LONG_DX.txt"
ICD9_PROCEDURES = "ICD_9_CM_v32_master_descriptions/CMS32_DESC_LONG_SG.txt"
ICD10_DIAGNOSES = "ICD_10_CM_2024_release/icd10cm-codes-2024.txt"
ICD10_PROCEDURES = "ICD_10_CM_2024_release/icd10pcs-codes-2024.txt"


def published_codes(name):
    return [line.split()[0] for line in published_file(name).read_text("latin-1").splitlines()]


@pytest.mark.parametrize(
    ("code", "system", "icd9", "category"),
    [
        ("038.9", "icd9", "0389", "038"),
        (" v58.61 ", "ICD-9-CM", "V5861", "V58"),
        ("E8490", "icd9", "E8490", "E849"),
        ("E8490", "icd10", "27700", "277"),  # under cystic fibrosis
        ("V0481", "icd9", "V0481", "V04"),
        ("V0490XA", "icd10", "E8147", "E814"),  # a pedestrian hit by a lorry
        ("70703", "icd9", "70703", "707"),
        ("70715", "icd9", "70715", "707-nonPU"),
        ("7078", "icd9", "7078", "707-nonPU"),
        ("l89.153", "icd10", "70703", "707"),
        ("L89156", "icd10", "70703", "707"),
        ("L97429", "icd10", "70714", "707-nonPU"),
        ("L98.4", "icd10", "7079", "707-nonPU"),
        ("A04.71", "icd10", "00845", "008"),
        ("A04.72", "icd10", "00845", "008"),
        ("R6521", "icd10", "78552", "785"),
        ("A419", "icd10", "0389", "038"),
        ("E1122", "icd10", "25040", "250"),
        ("I2510", "icd10", "41401", "414"),
        ("R7881", "icd10", "7907", "790"),
        ("T45515A", "icd10", "E9342", "E934"),
        ("N1830", "icd10", "5853", "585"),
        ("J9601", "icd10", "51881", "518"),
        ("I64", "icd10", "436", "436"),  # WHO codes, which ICD-10-CM lacks
        ("E14.2", "icd10", "25040", "250"),
        ("Z53.1", "icd10", "V626", "V62"),
        ("I509", "icd9", None, None),
        ("4280", "icd10", None, None),
        ("Y95", "icd10", None, None),
        ("44054006", "snomed", None, None),
        (None, "icd9", None, None),
    ],
)
def test_a_code_has_its_icd9_equivalent_and_category(vocabulary, code, system, icd9, category):
    matched = vocabulary.match_diagnoses(pd.DataFrame({"code": [code, code], "system": system}))

    assert matched.fillna("").to_numpy().tolist() == [[code or "", system, icd9 or "", category or ""]]


def test_no_codes_give_an_empty_table_of_text(vocabulary):
    matched = vocabulary.match_diagnoses(pd.DataFrame({"code": [], "system": []}))

    assert matched.dtypes.to_dict() == dict.fromkeys(["code", "system", "icd9", "category"], "str")


def test_only_an_outcomes_own_codes_map_to_it_however_they_are_cut_short(vocabulary):
    codes = {code[:length] for code in published_codes(ICD10_DIAGNOSES) for length in range(3, 8)}

    matched = vocabulary.match_diagnoses(pd.DataFrame({"code": list(codes), "system": "icd10"})).fillna("")

    code, icd9 = matched["code"].str, matched["icd9"].str
    assert icd9.startswith(("7070", "7072")).equals(code.startswith("L89").rename("icd9"))
    assert (matched["category"] == "707").tolist() == code.startswith("L89").tolist()
    assert (matched["icd9"] == "00845").tolist() == code.startswith("A047").tolist()
    assert set(matched["category"][code.startswith(("L97", "L984"))]) == {"707-nonPU"}
    assert set(matched["icd9"]) - {""} <= set(published_codes(ICD9_DIAGNOSES))
    assert (matched["icd9"] != "").mean() > 0.98


@pytest.mark.parametrize(
    ("lists", "system", "file"),
    [
        (["hist_cdi", "diabetes"], "icd9", ICD9_DIAGNOSES),
        (["hist_cdi"], "icd10", ICD10_DIAGNOSES),
        (["hemodialysis", "gastro_tube", "abdominal_surgery"], "icd9", ICD9_PROCEDURES),
        (["hemodialysis", "gastro_tube", "abdominal_surgery"], "icd10", ICD10_PROCEDURES),
    ],
)
def test_every_listed_prefix_begins_a_published_code(vocabulary, lists, system, file):
    rows = vocabulary.code_lists.query("list in @lists and system == @system")
    prefixes = {code[:length] for code in published_codes(file) for length in range(2, 8)}

    assert set(rows["list"]) == set(lists)
    assert set(rows["code"]) - prefixes == set()


@pytest.mark.parametrize(
    ("listed", "found"),
    [
        ({"icd9": ["518.81"]}, ["51881", "J960", "J9601"]),
        ({"icd9": ["518.51"]}, ["J960", "J9601"]),
        ({"icd9": ["995.92"]}, ["R6521"]),  # the second part of a combination
        ({"icd9": ["518.81"], "icd10": ["J96.1"]}, ["51881", "J9610"]),
    ],
)
def test_an_icd9_list_finds_every_icd10_code_that_maps_to_it(vocabulary, listed, found):
    codes = pd.DataFrame({"code": ["51881", "J9601", "J960", "J9610", "R6521"], "system": ["icd9", *["icd10"] * 4]})
    diagnoses = vocabulary.match_diagnoses(codes)

    assert diagnoses["code"][are_listed(diagnoses, listed)].tolist() == found


@pytest.mark.parametrize(
    ("system", "code"),
    [("charted", "DIALYSIS - CRRT"), ("cpt4", "90935"), ("cpt-4", "90935"), ("snomed", "302497006")],
)
def test_a_procedure_list_holds_whatever_a_source_calls_the_system(vocabulary, system, code):
    assert ["hemodialysis", system, code] in vocabulary.code_lists_in([system]).to_numpy().tolist()
