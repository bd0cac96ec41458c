import shutil
from dataclasses import fields

import pandas as pd
import pytest

from tests.vocabulary.matching import match_drugs
from wardrisk.errors import InputError
from wardrisk.vocabulary.loading import KEYS
from wardrisk.vocabulary.shipped import SHIPPED
from wardrisk.vocabulary.vocabulary import Vocabulary


def site(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return Vocabulary.load(folder)


def assert_same(one, other):
    for table in fields(Vocabulary):
        pd.testing.assert_frame_equal(getattr(one, table.name), getattr(other, table.name))


def test_a_saved_copy_is_whole_and_saves_to_the_same_bytes(vocabulary, tmp_path):
    vocabulary.save(tmp_path / "first")
    copy = Vocabulary.read(tmp_path / "first")
    copy.save(tmp_path / "second")

    assert_same(copy, vocabulary)
    for file in (tmp_path / "first").iterdir():
        assert file.read_bytes() == (tmp_path / "second" / file.name).read_bytes()


def test_the_shipped_files_pass_as_a_sites_own(vocabulary, tmp_path):
    for table in KEYS:
        shutil.copy(SHIPPED / f"{table}.csv", tmp_path)

    assert_same(Vocabulary.load(tmp_path), vocabulary)


def test_a_sites_rows_extend_and_replace_the_shipped_ones_and_are_saved(tmp_path):
    site(
        tmp_path,
        drugs="ingredient,category\nvonoprazan,antacid\naspirin,analgesia\nenalaprilat,vasodilator\n",
        drug_names="name,ingredient\nVoquezna,vonoprazan\nTylenol,codeine\nванкомицин,vancomycin\n",  # noqa: RUF001
        drug_lists="list,ingredient\nppi,vonoprazan\n",
        code_lists="list,system,code\nhemodialysis,ICD-9,54.98\nhemodialysis,local,Sled run\n",
        icd10_to_icd9="icd10,icd9\nI10,401.1\n",
    ).save(tmp_path / "saved")
    own = Vocabulary.read(tmp_path / "saved")

    assert match_drugs(own, ["aspirin", "enalaprilat", "tylenol", "voquezna", "ванкомицин"]).to_numpy().tolist() == [
        ["aspirin", "aspirin", "analgesia"],
        ["enalaprilat", "enalaprilat", "vasodilator"],
        ["tylenol", "codeine", "analgesia"],
        ["voquezna", "vonoprazan", "antacid"],
        ["ванкомицин", "vancomycin", "glycopeptide"],
    ]
    assert {"vonoprazan", "omeprazole"} <= set(own.drug_lists.query("list == 'ppi'")["ingredient"])
    assert {"5498", "3995", "SLED RUN", "SLEDRUN"} <= set(own.code_lists.query("list == 'hemodialysis'")["code"])
    assert own.match_diagnoses(pd.DataFrame({"code": ["I10"], "system": "icd10"}))["icd9"].tolist() == ["4011"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffIngredient;Category\r\n VONOPRAZAN ; Antacid \r\n;\r\n",
        "Our additions\n\ncategory\tingredient\tnote\nantacid\tvonoprazan\tnew\n",
        '"ingredient"|"category"\n\n"vonoprazan"|"antacid"\nvonoprazan|antacid',
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, text):
    assert_same(site(tmp_path, drugs=text), site(tmp_path, drugs="ingredient,category\nvonoprazan,antacid\n"))


@pytest.mark.parametrize(("ending", "write"), [("xlsx", "to_excel"), ("parquet", "to_parquet")])
def test_a_workbook_or_parquet_file_serves_too(tmp_path, ending, write):
    rows = pd.DataFrame({"name": ["Vanco-X"], "ingredient": ["fidaxomicin"]})
    getattr(rows, write)(tmp_path / f"Drug Names.{ending}", index=False)

    assert match_drugs(Vocabulary.load(tmp_path), ["vanco x"])["ingredient"].tolist() == ["fidaxomicin"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("drug", "ingredient,category\n", "not a vocabulary file"),
        ("drugs", "", r"has no header.*category\.$"),
        ("drugs", "ingredient,class\nx,y\n", "no column category"),
        ("drugs", "ingredient,category\nx,\n", "row 2: category is empty"),
        ("drugs", "ingredient,category\nx,y,z\n", "row 2: 3 values"),
        ("drugs", "ingredient,category\nx,y\n\nX,z\n", "row 4: an earlier row"),
        ("drugs", "ingredient,category\né,y\n".encode("cp1252"), r"Save it as UTF-8\.$"),
        ("drug_names", "name,ingredient\nx,vancomicin\n", "row 2: 'vancomicin' is not a known ingredient"),
        ("drug_lists", "list,ingredient\nppis,omeprazole\n", "no list 'ppis'"),
        ("drug_lists", "list,ingredient,action\nppi,aspirin,remove\n", "not a row of the shipped list ppi"),
        ("drug_lists", "list,ingredient,action\nppi,omeprazole,drop\n", "must be add or remove"),
        ("drug_lists", "list,ingredient,action\nppi,omeprazole,\nppi,omeprazole,remove\n", "row 3: an earlier row"),
        ("code_lists", "list,system,code\nhist_cdi,icd9,8.45\n", "leading zeros"),
        ("code_lists", "list,system,code\ndiabetes,icd10,E10-E14\n", "is not a valid icd10 code"),
        ("icd10_to_icd9", "icd10,icd9\n4019,I10\n", "not an ICD-10 and an ICD-9"),
    ],
)
def test_a_mistake_in_a_sites_file_is_named(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        site(tmp_path, **{name: text})


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="is not a folder"):
        Vocabulary.load(tmp_path / "nowhere")


def test_a_site_removes_members_of_shipped_lists(vocabulary, tmp_path):
    own = site(
        tmp_path,
        drug_lists="list,ingredient,action\nantimicrobials_rarely,Vancomycin,Remove\nppi,famotidine,\n",
        code_lists="list,system,code,action\nhemodialysis,local,Dialysis - SCUF,remove\ndiabetes,icd9,249,remove\n",
    )

    def changed(table):
        before, after = (set(map(tuple, getattr(each, table).to_numpy())) for each in (vocabulary, own))
        return {row[-1] for row in before - after}, {row[-1] for row in after - before}

    assert changed("drug_lists") == ({"vancomycin"}, {"famotidine"})
    assert changed("code_lists") == ({"DIALYSIS - SCUF", "DIALYSIS-SCUF", "249"}, set())
    assert ["cdi_treatment", "vancomycin"] in own.drug_lists.to_numpy().tolist()
