"""The 14 known risk factors for C. difficile infection, as listed by Wiens et al. 2014."""

from typing import TYPE_CHECKING

from wardrisk.errors import InputError
from wardrisk.features.group import LAST_VISIT_WITHIN, FeatureGroup, Query, earlier_stays, known_records
from wardrisk.features.groups.history import RECENT, recent_stays_in_words
from wardrisk.features.groups.medications import KNOWN_INGREDIENTS
from wardrisk.settings.study import Study

if TYPE_CHECKING:
    from wardrisk.features.patient_record import PatientRecord
    from wardrisk.features.variables import Variable

FACTORS = {
    "age_70": "aged 70 or over",
    "admission_source_te": "came from a nursing home",
    "day90_hospit": "in hospital in the last 90 days",
    "hist_cdi": "C. difficile infection in the last year",
    "hemodialysis": "hemodialysis",
    "gastro_tube": "nasogastric or feeding tube",
    "abdominal_surgery": "abdominal surgery",
}
DRUG_LISTS = {
    "ccsteroids": "on corticosteroids",
    "immunosuppressants": "on transplant immunosuppressants",
    "chemo_cdi": "on chemotherapy linked to C. difficile",
    "chemo_entero": "on chemotherapy that harms the gut lining",
    "antimicrobials_assoc": "on antibiotics often linked to C. difficile",
    "antimicrobials_rarely": "on other antibiotics",
    "ppi": "on a proton pump inhibitor",
}

ADMISSION = f"""
    SELECT row, 'curated:age_70' AS feature, 1 AS value FROM index_rows WHERE age >= 70
    UNION ALL
    SELECT row, 'curated:admission_source_te', 1 FROM index_rows
    WHERE regexp_matches(admission_source, 'nursing|skilled nur|\\bsnf\\b|care home|long.?term care|extended care')
    UNION ALL
    SELECT row, 'curated:day90_hospit', 1 FROM ({earlier_stays(RECENT)})
"""
EARLIER_INFECTION = f"""
    SELECT row, 'curated:hist_cdi' AS feature, 1 AS value FROM index_rows JOIN positives USING (patient_id)
    WHERE known_at <= index_time AND time >= admit_time - INTERVAL {LAST_VISIT_WITHIN.days} DAY
    UNION ALL
    SELECT row, 'curated:hist_cdi', 1
    FROM ({earlier_stays(LAST_VISIT_WITHIN)}) JOIN diagnoses USING (admission_id)
    JOIN code_lists ON code_lists.system = diagnoses.system AND starts_with(diagnoses.code, code_lists.code)
    WHERE list = 'hist_cdi' AND known_at <= index_time
"""
DRUGS = f"""
    SELECT row, 'curated:' || list AS feature, 1 AS value
    FROM ({KNOWN_INGREDIENTS}) JOIN drug_lists USING (ingredient) WHERE list != 'cdi_treatment'
"""
PROCEDURES = f"""
    SELECT row, 'curated:' || list AS feature, 1 AS value
    FROM ({known_records("procedures")}) records
    JOIN code_lists ON code_lists.system = records.system AND starts_with(records.code, code_lists.code)
    WHERE time IS NOT NULL AND list IN ('hemodialysis', 'gastro_tube', 'abdominal_surgery')
"""


class Curated(FeatureGroup):
    id = "curated"
    title = "known risk factors for C. difficile"
    known = "on admission, or when charted, reported or coded"
    names = r"curated:[^A-Z]+"  # a site's own drug lists add to the 14
    queries = (
        Query(ADMISSION),
        Query(EARLIER_INFECTION),
        Query(DRUGS, ("medications",)),
        Query(PROCEDURES, ("procedures",)),
    )
    also_reads = ("microbiology", "diagnoses")
    look_back = LAST_VISIT_WITHIN

    def check_study(self, study: Study) -> None:
        if study.outcome.name != "cdiff":
            raise InputError("The feature group curated is for the outcome cdiff. Remove it from study.features.")

    def describe(self, name: str) -> str:
        factor = name.partition(":")[2]
        return (FACTORS | DRUG_LISTS).get(factor, f"on a drug in the list {factor}")

    def reason(self, variable: "Variable", patient: "PatientRecord") -> str | None:
        factor = variable.name.partition(":")[2]
        if variable.name not in patient.features:
            return None
        if factor == "age_70":
            return patient.age_in_words
        if factor == "day90_hospit":
            return recent_stays_in_words(patient)
        return FACTORS.get(factor) or patient.drug_in_words(factor)
