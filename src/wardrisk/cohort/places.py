"""Where a patient is at a time, and their episodes in the ICU. Nothing here looks past the time asked about."""

from wardrisk.database import Connection, literal

LONGEST_GAP = "INTERVAL 30 MINUTE"  # between one bed's row and the next, while the patient has not really left
LONGEST_ERRAND = "INTERVAL 4 HOUR"  # an absence anywhere, provided that the patient then comes back to the ICU
LONGEST_TRIP = "INTERVAL 24 HOUR"  # an absence spent in places where patients go for a scan or a procedure

# A unit is such a place if its name holds one of the first words, and nothing but these and the filler. So "CT 2" is
# one, and the ward "CT Surgery" is not. The words are model-labelled: a language model chose them, and no
# clinician has checked them.
_TRIP_WORDS = (
    "ct|cat scan|mri?|pet|x ?ray|radiology|imaging|ultrasound|nuclear med(icine)?|fluoro(scopy)?|angio(graphy)?|ir"
    "|o ?r|operating|theat(re|er)s?|pre ?op(erative)?|peri ?op(erative)?|pacu|recovery|post ?ana?esthesia( care)?"
    "|cath(eteri[sz]ation)?|ep|endoscopy|bronchoscopy|procedures?|(ha?emo)?dialysis|radiotherapy|(in )?transit"
)
_FILLER = (
    "main|emergency|cardiac|gi|interventional|diagnostic|hybrid|north|south|east|west|and"
    "|scan(ner)?|rooms?|suite|lab(oratory)?|unit|dep(artmen)?t|area|holding|bay|[a-z]"
)
TRIP_NAME = f"(({_FILLER}) )*({_TRIP_WORDS})( ({_TRIP_WORDS}|{_FILLER}))*"

# Each row of `locations`, and whether it is a trip.
SPELLS = f"""
    WITH units AS (
        SELECT unit, regexp_full_match(trim(regexp_replace(lower(unit), '[^a-z]+', ' ', 'g')), {literal(TRIP_NAME)})
               AS named_as_trip
        FROM (SELECT DISTINCT unit FROM locations)
    )
    SELECT admission_id, unit, bed, icu, start_time, coalesce(end_time, 'infinity') AS until,
           named_as_trip AND NOT icu AS trip, row_number() OVER (ORDER BY start_time, unit, bed, icu, until) AS spell
    FROM locations JOIN units USING (unit)
"""
ICU_EPISODES = f"""
    CREATE OR REPLACE TABLE icu_episodes AS
    WITH beds AS (
        SELECT admission_id, start_time, until, max(until) OVER earlier AS last_left
        FROM spells WHERE icu
        WINDOW earlier AS (PARTITION BY admission_id ORDER BY start_time, until ROWS UNBOUNDED PRECEDING
                           EXCLUDE CURRENT ROW)
    ),
    returns AS (
        SELECT beds.*, last_left IS NULL OR NOT (
                   beds.start_time - {LONGEST_ERRAND} <= last_left
                   OR beds.start_time - {LONGEST_TRIP} <= last_left AND bool_and(away.trip) IS TRUE
               ) AS begins_episode
        FROM beds LEFT JOIN spells away
        ON away.admission_id = beds.admission_id AND away.until > last_left AND away.start_time < beds.start_time
        GROUP BY beds.admission_id, beds.start_time, beds.until, last_left
    )
    SELECT admission_id, number, min(start_time) AS anchor_time, nullif(max(until), 'infinity') AS episode_end
    FROM (
        SELECT *, sum(begins_episode::INTEGER) OVER (PARTITION BY admission_id ORDER BY start_time) AS number
        FROM returns
    )
    GROUP BY admission_id, number
"""


def add_places(db: Connection) -> None:
    """Add the tables `spells` and `icu_episodes`."""
    db.execute(f"CREATE OR REPLACE TABLE spells AS {SPELLS}")
    db.execute(ICU_EPISODES)


def placed(times: str, at: str = "index_time") -> str:
    """Extend a query that gives `admission_id` and `index_time` with where the patient was at the SQL time `at`.

    A patient who is away on a trip, or between two beds' rows, keeps their `unit` and `bed`, and stays `in_icu`.
    `just_left_icu` says that an ICU bed's row ends at that very moment.
    """
    return f"""
        SELECT admission_id, index_time, own.unit, own.bed, just_left_icu IS TRUE AS just_left_icu,
               (in_icu_bed OR own.icu AND last_seen >= {at} - {LONGEST_GAP} AND own.until >= {at} - {LONGEST_TRIP})
               IS TRUE AS in_icu
        FROM (
            SELECT t.admission_id, index_time, max(least(until, {at})) AS last_seen,
                   bool_or(icu AND until > {at}) AS in_icu_bed, bool_or(icu AND until = {at}) AS just_left_icu,
                   max({{
                       'is_own': NOT trip OR start_time < {at} - {LONGEST_TRIP} AND until > {at},
                       'is_current': until > {at}, 'last_there': least(until, {at}), 'spell': spell
                   }}).spell AS spell
            FROM ({times}) t LEFT JOIN spells s ON s.admission_id = t.admission_id AND start_time <= {at}
            GROUP BY t.admission_id, index_time
        ) LEFT JOIN (SELECT spell, unit, bed, icu, until FROM spells) own USING (spell)
    """
