"""The published demos. Their admission numbers are public and de-identified."""

from functools import cache

import pytest

from wardrisk.settings.source import FileSource

pytestmark = pytest.mark.slow

ULCER_CODES = "SELECT admission_id, code FROM diagnoses WHERE regexp_matches(code, '^(707[02]|L89)')"


@pytest.fixture(scope="module")
def demo(cleaned_source, test_data):
    return cache(lambda name, folder: cleaned_source(FileSource(name=name, path=str(test_data / folder))))


def test_mimic_iv_holds_the_c_difficile_cohort(demo):
    mimic = demo("mimic", "mimic-iv-demo")
    hours = dict(
        mimic.rows("""
            SELECT admission_id, (SELECT epoch(min(time) - admit_time) / 3600 FROM microbiology m
                WHERE m.admission_id = a.admission_id AND test LIKE '%difficile%' AND result = 'positive')
            FROM admissions a WHERE discharge_time >= admit_time + INTERVAL 24 HOUR""")
    )
    cohort = {stay: hour for stay, hour in hours.items() if hour is None or hour > 24}

    assert (mimic.provenance.tables["admissions"].kept, len(hours), len(cohort)) == (275, 245, 239)
    assert {stay for stay, hour in cohort.items() if hour} == {"22205327", "23052851"}
    assert hours["20285402"] == pytest.approx(-5, abs=1)
    assert mimic.provenance.calendar == "shifted"


def test_mimic_iv_holds_the_pressure_ulcer_cohort(demo):
    mimic = demo("mimic", "mimic-iv-demo")
    first_stays = mimic.rows("""
        SELECT admission_id, end_time >= start_time + INTERVAL 36 HOUR,
            (SELECT epoch(min(time) - start_time) / 3600 FROM wounds w WHERE w.admission_id = l.admission_id)
        FROM locations l JOIN admissions USING (admission_id) WHERE icu
        QUALIFY row_number() OVER (PARTITION BY patient_id ORDER BY start_time) = 1""")
    wound_hours = {stay: hour for stay, long, hour in first_stays if long}
    cohort = {stay for stay, hour in wound_hours.items() if hour is None or hour > 24}

    assert mimic.column("SELECT count(*) FROM locations WHERE icu") == [140]
    assert (len(first_stays), len(wound_hours), len(cohort)) == (100, 60, 59)
    assert cohort & dict(mimic.rows(ULCER_CODES)).keys() == {"27996267"}
    assert wound_hours["20611640"] == pytest.approx(2, abs=0.5)
    assert {"22987108", "22429197"} <= set(mimic.column("SELECT admission_id FROM wounds WHERE stage != '1'"))


def test_mimic_iii_has_carevues_braden_scores_and_dated_prescriptions(demo):
    mimic = demo("mimic", "mimic-iii-demo")

    # CareVue has 804 friction scores and MetaVision 1,307.
    assert mimic.column("SELECT count(friction) FROM braden")[0] == pytest.approx(804 + 1307, abs=2)
    assert mimic.column("SELECT DISTINCT known_at::TIME::VARCHAR FROM medications") == ["23:59:59"]
    assert mimic.column("SELECT max(age) FROM admissions") == [91]
    assert mimic.rows("SELECT result, count(*) FROM microbiology WHERE test LIKE '%diff%' GROUP BY 1") == [
        ("positive", 4)
    ]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * EXCLUDE (service, period) FROM admissions",
        "SELECT * EXCLUDE (rank) FROM diagnoses",
        "FROM locations",
        "FROM braden",
        "FROM wounds",
    ],
)
def test_meds_gives_what_mimic_gives(demo, query):
    meds = demo("meds", "mimic-iv-demo-meds")
    assert meds.rows(f"{query} ORDER BY ALL") == demo("mimic", "mimic-iv-demo").rows(f"{query} ORDER BY ALL")
    assert "microbiology" not in meds.provenance.tables


def test_omop_gives_mimics_stays_and_ulcer_codes_but_for_six_stays(demo, test_data):
    mimic, omop = demo("mimic", "mimic-iv-demo"), demo("omop", "mimic-iv-demo-omop")
    visits = f"read_csv('{test_data}/mimic-iv-demo-omop/visit_occurrence.csv.gz', all_varchar = true)"
    hadm_id = dict(omop.rows(f"SELECT visit_occurrence_id, split_part(visit_source_value, '|', 2) FROM {visits}"))

    def renumbered(query):
        return {(hadm_id[visit], *rest) for visit, *rest in omop.rows(query)}

    stays = "SELECT admission_id, discharge_time::DATE, age, sex FROM admissions"
    codes = "SELECT admission_id, code, system FROM diagnoses"
    assert len(renumbered(stays) & set(mimic.rows(stays))) == omop.provenance.tables["admissions"].kept == 269
    assert renumbered(ULCER_CODES) == set(mimic.rows(ULCER_CODES))
    # One stay also has the codes of another, which overlaps it.
    assert {stay for stay, *_ in renumbered(codes) - set(mimic.rows(codes))} == {"23688993"}
    assert omop.provenance.calendar == "shifted"


def test_synthea_has_inpatient_stays_with_snomed_codes(demo):
    synthea = demo("omop", "omop-synthea")

    assert synthea.provenance.tables["admissions"].kept == 13
    assert set(synthea.rows("SELECT system, code FROM diagnoses")) == {("snomed", "72892002"), ("snomed", "271737000")}
    assert synthea.provenance.calendar == "true"
    assert any("wounds" in note for note in synthea.provenance.notes)
