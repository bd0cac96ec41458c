import random

import pandas as pd
import pytest

from tests.vocabulary.matching import match_drugs


@pytest.mark.parametrize(
    ("name", "ingredients"),
    [
        ("HYDROmorphone (Dilaudid)", "hydromorphone"),
        ("Noradrenaline tartrate 4mg/50mL", "norepinephrine"),
        ("vancomycin1g", "vancomycin"),
        ("vancomycin oral liquid", "vancomycin"),
        ("Vancomycin enema", "vancomycin"),
        ("Céfazolin", "cefazolin"),
        ("Piperacillin-Tazobactam Na", "piperacillin, tazobactam"),
        ("PERCOCET 5/325", "acetaminophen, oxycodone"),
        ("Co-amoxiclav", "amoxicillin, clavulanate"),
        ("Vitamin B-12", "cyanocobalamin"),
        ("nystatin", "nystatin"),
        ("losartan potassium", "losartan"),
        ("Dexamethasone Sodium Phosphate", "dexamethasone"),
        ("Sodium Phosphate IV", "sodium phosphate"),
        ("Amiodarone in dextrose 5%", "amiodarone"),
        ("Cefazolin 1 g in 5% dextrose 50 mL", "cefazolin"),
        ("Dextrose 50%", "concentrated glucose"),
        ("0.9% Sodium Chloride", "sodium chloride"),
        ("unheardofumab in sodium chloride 0.9%", ""),
        ("unheardofumab solution", ""),
        ("sodium chloride 0.9% flush", "sodium chloride flush"),
        ("Heparin Flush (10 units/ml)", "heparin flush"),
        ("Vancomycin antibiotic lock", "vancomycin flush"),
        ("hydrocortisone cream", "hydrocortisone topical"),
        ("Hydrocortisone Na Succ.", "hydrocortisone"),
        ("dexamethasone oral rinse", "dexamethasone mouthwash"),
        ("Ciprofloxacin eye drops", "ciprofloxacin ophthalmic"),
        ("Erythromycin 0.5% Ophth Oint", "erythromycin ophthalmic"),
        ("Phenylephrine nasal spray", "phenylephrine nasal"),
        ("Nitroglycerin ointment 2%", "nitroglycerin"),
        ("fentanyl patch", "fentanyl"),
        ("Lidocaine 1% w/ EPINEPHrine", "lidocaine"),
        ("Digoxin Immune Fab", "digoxin immune fab"),
        ("aspirin-free acetaminophen", "acetaminophen"),
        ("Pantoprazole or placebo", "pantoprazole study, study drug"),
    ],
)
def test_a_name_gives_its_ingredients_and_no_others(vocabulary, name, ingredients):
    assert ", ".join(match_drugs(vocabulary, [name])["ingredient"]) == ingredients


def test_the_categories_are_the_papers(vocabulary):
    matched = match_drugs(vocabulary, ["Meperidine", "Nalbuphine", "Dopamine", "Epinephrine", "KCl", "D5W", "placebo"])

    assert dict(zip(matched["name"], matched["category"], strict=True)) == {
        **dict.fromkeys(["Meperidine", "Nalbuphine"], "analgesia"),
        **dict.fromkeys(["Dopamine", "Epinephrine"], "vasoactive"),
        **{"KCl": "electrolytes", "D5W": "iv fluid", "placebo": "research drugs"},
    }
    assert vocabulary.drugs["category"].nunique() == 72
    assert "miscellaneous" in set(vocabulary.drugs["category"])


def test_no_match_is_an_empty_table_of_text(vocabulary):
    matched = match_drugs(vocabulary, ["", "?", None])

    assert matched.empty
    assert matched.dtypes.to_dict() == dict.fromkeys(["name", "ingredient", "category"], "str")


def test_every_listed_name_matches_whatever_its_case_and_strength(vocabulary):
    rng = random.Random(0)
    expected = {ingredient: {ingredient} for ingredient in vocabulary.drugs["ingredient"]}
    expected |= vocabulary.drug_names.groupby("name")["ingredient"].agg(set).to_dict()
    written = {
        rng.choice([str.upper, str.title])(name) + rng.choice(["", " 250 mg", " HCl 1g/10mL"]): ingredients
        for name, ingredients in expected.items()
    }

    assert match_drugs(vocabulary, written).groupby("name")["ingredient"].agg(set).to_dict() == written


def test_no_listed_drug_counts_when_it_is_a_cream_an_eye_drop_or_a_flush(vocabulary):
    listed = set(vocabulary.drug_lists["ingredient"])
    names = [f"{ingredient} {form}" for ingredient in listed for form in ("1% cream", "eye drops", "flush")]

    assert listed <= set(vocabulary.drugs["ingredient"])
    assert listed.isdisjoint(match_drugs(vocabulary, names)["ingredient"])


@pytest.mark.parametrize(
    ("name", "lists"),
    [
        ("Solu-Medrol", {"ccsteroids"}),
        ("Flovent", set()),
        ("CellCept", {"immunosuppressants"}),
        ("5-FU", {"chemo_cdi", "chemo_entero"}),
        ("Rocephin", {"antimicrobials_assoc"}),
        ("Dificid", {"cdi_treatment"}),
        ("Vancocin", {"antimicrobials_rarely", "cdi_treatment"}),
        ("Protonix", {"ppi"}),
    ],
)
def test_a_drug_is_on_its_curated_lists(vocabulary, name, lists):
    assert set(match_drugs(vocabulary, [name]).merge(vocabulary.drug_lists)["list"]) == lists


@pytest.mark.parametrize("file", ["mimic-iv-demo/hosp/prescriptions.csv.gz", "mimic-iii-demo/PRESCRIPTIONS.csv.gz"])
def test_the_table_covers_the_mimic_demos(vocabulary, test_data, file):
    rows = pd.read_csv(test_data / file, dtype="str").rename(columns=str.lower)

    covered = rows["drug"].isin(match_drugs(vocabulary, rows["drug"])["name"])

    assert covered.mean() >= 0.95
    assert covered[rows["drug_type"] == "MAIN"].mean() >= 0.95


@pytest.mark.parametrize(
    ("name", "route", "enteral"),
    [
        *(("vancomycin", route, True) for route in ["PO/NG", "NGTUBE", "Nasal gastric tube", "Oral (PO)", "Rect"]),
        *((name, None, True) for name in ["Firvanq", "vancomycin 125mg cap", "vancomycin 125 mg po q6h"]),
        ("vancomycin caps", "See instructions", True),
        *(("vancomycin", route, False) for route in [None, "Port-a-Cath", "PICC Line IV", "Chest tube"]),
        ("vancomycin oral liquid", "IV", False),
    ],
)
def test_the_route_or_else_the_name_says_whether_a_drug_goes_into_the_gut(vocabulary, name, route, enteral):
    matched = vocabulary.match_orders(pd.DataFrame({"name": [name], "route": [route]}))

    assert matched[["ingredient", "enteral"]].to_numpy().tolist() == [["vancomycin", enteral]]


@pytest.mark.parametrize(
    ("name", "route", "listed"),
    [
        *(("gentamicin", route, False) for route in ["OD", "a.s.", "BOTH EARS", "VG", "IRR", "NEB", "EACH NARE"]),
        ("prednisolone", "PR", False),
        ("tacrolimus 0.1%", None, False),
        ("tobramycin-dexamethasone", None, False),
        ("erythromycin-benzoyl peroxide", None, False),
        ("amoxicillin oral drops", None, True),
        ("cyclosporine gel capsule", None, True),
        ("prednisolone 5 mg od", None, True),
        ("prednisolone drops", "per os", True),
        ("metronidazole 0.5%", "IV", True),
        ("cefazolin in 5% dextrose", None, True),
        ("vancomycin 0.9% sodium chloride", None, True),
        ("metronidazole", "PR", True),
    ],
)
def test_only_a_drug_that_reaches_the_whole_body_is_on_a_list(vocabulary, name, route, listed):
    matched = vocabulary.match_orders(pd.DataFrame({"name": [name], "route": [route]}))

    assert len(matched)
    assert matched["ingredient"].isin(vocabulary.drug_lists["ingredient"]).any() == listed
