"""The queries behind the feature groups.

Each gives (`row`, `feature`) pairs for the table `index_rows`. An indicator's may repeat, which spares DuckDB a hash
table of them all. A measurement's comes once, with a `value`.
"""

from wardrisk.sources.schema import BRADEN_SUBSCALES, SAME_ORDER


def seen(table: str, feature: str, joins: str = "", where: str = "true", stay: str = "admission_id") -> str:
    """The one rule for time: the events of a row's stay, or of its previous one, known by its index time."""
    return f"""
        SELECT r.row, {feature} AS feature
        FROM rows_with_history r JOIN {table} e ON e.admission_id = r.{stay} AND e.known_at <= r.index_time {joins}
        WHERE {where}
    """


def column(name: str) -> str:
    return f"SELECT row, '{name}:' || {name} AS feature FROM index_rows WHERE {name} IS NOT NULL"


def orders(prefix: str, stay: str) -> str:
    """A drug as it was ordered, and its ingredients, which survive a change of brand or strength."""
    terms = f"""
        SELECT name, route, '{prefix}:' || name AS term FROM orders
        UNION SELECT name, route, '{prefix}:' || ingredient FROM drugs
    """
    return seen("medications", "term", f"JOIN ({terms}) {SAME_ORDER}", stay=stay)


def braden(where: str, order: str) -> str:
    total = " + ".join(BRADEN_SUBSCALES)
    scores = ", ".join(BRADEN_SUBSCALES)
    return f"""
        SELECT row, 'braden:' || scale AS feature, value FROM (UNPIVOT (
            SELECT r.row, {scores}, {total} AS total FROM index_rows r JOIN braden e USING (admission_id)
            WHERE total IS NOT NULL AND {where}
            QUALIFY row_number() OVER (PARTITION BY r.row ORDER BY e.time {order}, total, {scores}) = 1
        ) ON {scores}, total INTO NAME scale VALUE value)
    """


DRUGS = f"JOIN drugs {SAME_ORDER}"
CATEGORIES = "JOIN diagnosis_codes USING (code, system)"
IN_CODE_LIST = "JOIN code_lists l ON l.system = e.system AND starts_with(e.code, l.code)"
IN_EPISODE = "e.time <= r.episode_end AND (e.time >= r.anchor_time OR e.known_at > r.anchor_time)"

EARLIER_STAYS = """
    index_rows r JOIN admissions p
    ON p.patient_id = r.patient_id AND p.admit_time < r.admit_time AND p.discharge_time <= r.admit_time
       AND p.discharge_time >= r.admit_time - INTERVAL {days} DAY
"""
LOOK_BACK_DAYS = 365
LAST_90_DAYS, LAST_YEAR = EARLIER_STAYS.format(days=90), EARLIER_STAYS.format(days=LOOK_BACK_DAYS)
ROWS_WITH_HISTORY = f"""
    CREATE OR REPLACE TABLE rows_with_history AS
    SELECT row, admission_id, index_time, previous_id FROM index_rows LEFT JOIN (
        SELECT r.row, arg_max(p.admission_id, (p.discharge_time, p.admission_id)) AS previous_id
        FROM {LAST_YEAR} GROUP BY r.row
    ) USING (row)
"""
PREVIOUS_STAYS = f"""
    SELECT row, 'previous_stays:' || statistic AS feature, value FROM (UNPIVOT (
        SELECT row, count(seconds)::DOUBLE AS count, coalesce(sum(seconds), 0) / 86400 AS total_days,
               coalesce(max(seconds), 0) / 86400 AS longest_days, total_days / greatest(count(seconds), 1) AS mean_days
        FROM index_rows LEFT JOIN (
            SELECT r.row, date_diff('second', p.admit_time, p.discharge_time) AS seconds FROM {LAST_90_DAYS}
        ) USING (row) GROUP BY row
    ) ON COLUMNS(* EXCLUDE row) INTO NAME statistic VALUE value)
"""

CURATED_ADMISSION = f"""
    SELECT row, 'curated:age_70' AS feature FROM index_rows WHERE age >= 70
    UNION SELECT row, 'curated:admission_source_te' FROM index_rows
    WHERE regexp_matches(admission_source, 'nursing|skilled nur|\\bsnf\\b|care home|long.?term care|extended care')
    UNION SELECT r.row, 'curated:day90_hospit' FROM {LAST_90_DAYS}
"""
CURATED_HISTORY = f"""
    SELECT r.row, 'curated:hist_cdi' AS feature FROM index_rows r JOIN positives e USING (patient_id)
    WHERE e.known_at <= r.index_time AND e.time >= r.admit_time - INTERVAL {LOOK_BACK_DAYS} DAY
    UNION SELECT r.row, 'curated:hist_cdi' FROM {LAST_YEAR}
    JOIN (SELECT e.* FROM diagnoses e {IN_CODE_LIST} WHERE list = 'hist_cdi') e
    ON e.admission_id = p.admission_id AND e.known_at <= r.index_time
"""
CURATED_DRUGS = seen(
    "medications", "'curated:' || list", f"{DRUGS} JOIN drug_lists USING (ingredient)", "list != 'cdi_treatment'"
)
CURATED_PROCEDURES = seen(
    "procedures",
    "'curated:' || list",
    IN_CODE_LIST,
    "e.time IS NOT NULL AND list IN ('hemodialysis', 'gastro_tube', 'abdominal_surgery')",
)
PREVIOUS_DIAGNOSES = seen(
    "diagnoses", "'previous_diagnosis:' || category", CATEGORIES, "category IS NOT NULL", stay="previous_id"
)
DISCHARGE_DIAGNOSES = f"""
    SELECT row, 'diagnosis:' || category AS feature
    FROM index_rows JOIN diagnoses USING (admission_id) {CATEGORIES}
    WHERE category IS NOT NULL AND NOT is_outcome AND rank IS DISTINCT FROM 0
"""
EPISODE_DRUG_CLASSES = f"""
    SELECT row, 'drug_class:' || category AS feature
    FROM index_rows r JOIN medications e USING (admission_id) {DRUGS} WHERE {IN_EPISODE}
"""
AGE = "SELECT row, 'age:years' AS feature, floor(age) AS value FROM index_rows"
DAY = "SELECT row, 'stay:day' AS feature, floor(epoch(index_time - admit_time) / 86400) AS value FROM index_rows"
