import pandas as pd
import pytest

from wardrisk.database import connect
from wardrisk.errors import InputError
from wardrisk.sources.wordings import drafting, open_wordings, wordings_in
from wardrisk.vocabulary.microbiology import add_organism_tests, readings, require_read
from wardrisk.vocabulary.site_files import read_wordings

STUDY = (["c diff"], ["gdh"])
FREE_TEXT = "=Positive, Jane Doe MRN 1234567"
RESULTS = [
    *[("C. difficile PCR", "Not detected")] * 13,
    *[("C. difficile PCR", FREE_TEXT)] * 13,
    ("C. difficile PCR", None),
    *[("CDTOX", "Detected")] * 2,
    ("MRSA screen", "Positive"),
    ("MRSA screen", "Detected"),
    ("MRSA screen", "Negative"),
]


@pytest.fixture
def db(tmp_path):
    with connect(tmp_path) as db:
        rows = pd.DataFrame(RESULTS, columns=["test", "result"]).rename_axis("patient_id").reset_index()
        db.from_df(rows.assign(admission_id=rows["patient_id"], time=0, known_at=0)).create("microbiology")
        yield db


def read_with(db, site, draft):
    read_wordings(site).save(draft.parent)
    open_wordings(db, draft.parent)
    add_organism_tests(db, *STUDY)
    with drafting(draft, wordings_in(db)):
        require_read(db, *STUDY)


def test_a_site_confirms_the_draft_a_part_at_a_time(db, tmp_path):
    site, draft = tmp_path / "vocabulary", tmp_path / "wordings_to_confirm.csv"
    site.mkdir()
    with pytest.raises(InputError, match=r"wordings_to_confirm\.csv") as stop:
        read_with(db, site, draft)

    assert "doe" not in str(stop.value).lower()
    assert len(db.table("unread_results")) == 15
    asked = pd.read_csv(draft, na_filter=False)
    assert asked[["kind", "text", "rows"]].to_numpy().tolist() == [
        ["result", f"'{FREE_TEXT.lower()}", 13],  # the apostrophe keeps a spreadsheet from running it
        ["test", "cdtox", 2],
    ]

    asked.assign(meaning=["Positive", ""]).to_csv(site / "wordings.csv", index=False, sep=";")
    with pytest.raises(InputError, match=r"\(1 of kind 'test'\)"):
        read_with(db, site, draft)
    pd.read_csv(draft).fillna({"meaning": "diagnostic"}).to_csv(site / "wordings.csv", index=False)
    read_with(db, site, draft)

    assert not draft.exists()
    assert readings(db, *STUDY).fillna("").drop(columns="patients").to_numpy().tolist() == [
        ["C. difficile PCR", FREE_TEXT, "positive", "site", 13, False],
        ["C. difficile PCR", "Not detected", "negative", "wardrisk", 13, True],
        ["C. difficile PCR", "", "void", "wardrisk", 1, False],
        ["CDTOX", "Detected", "positive", "site", 2, False],
        ["MRSA screen", "any positive", "not counted", "wardrisk", 2, False],
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("grade,Jane Doe,2,", "row 2: the kind must be one of"),
        ("stage,Jane Doe,5,", "row 2: the meaning of kind 'stage' must be one of 1, 2"),
        ("result,Jane Doe,positive,", "needs an organism"),
        ("stage,,2,", "text is empty"),
        ("stage,Jane Doe,2,\nStage,JANE  DOE,3,", "row 3: an earlier row"),
    ],
)
def test_a_mistake_is_placed_and_not_quoted(tmp_path, rows, message):
    (tmp_path / "wordings.csv").write_text(f"kind,text,meaning,organism\n{rows}\n")

    with pytest.raises(InputError, match=message) as stop:
        read_wordings(tmp_path)
    assert "jane" not in str(stop.value).lower()


def test_a_beginning_ends_with_a_whole_word(tmp_path):
    (tmp_path / "wordings.csv").write_text("kind,text,meaning\nstage,Grade I ...,1\n")
    wordings = read_wordings(tmp_path)

    assert [wordings.meaning("stage", text) for text in ("grade I, heel", "grade I", "grade IV")] == ["1", "1", None]
