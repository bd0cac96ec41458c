"""The feature groups that a study can list. A new group is one entry here."""

from dataclasses import dataclass

from wardrisk.errors import InputError
from wardrisk.features import colonization, sql
from wardrisk.settings.study import Study


@dataclass(frozen=True)
class Query:
    group: str
    about: str
    tables: tuple[str, ...]
    known: str  # when it becomes known, in words
    sql: str
    also_reads: tuple[str, ...] = ()  # tables of which any one will do
    measured: bool = False
    retrospective: bool = False
    compares_patients: bool = False  # so it needs their dates on one calendar


ON_ADMISSION, CHARTED, REPORTED = "on admission", "when charted", "when the result is reported"
CODED = "after discharge and the coding delay"

# fmt: off
QUERIES = (
    Query("demographics", "age", (), ON_ADMISSION, sql.AGE, measured=True),
    Query("demographics", "sex", (), ON_ADMISSION, sql.column("sex")),
    Query("admission", "admission type", (), ON_ADMISSION, sql.column("admission_type")),
    Query("admission", "admission source", (), ON_ADMISSION, sql.column("admission_source")),
    Query("service", "service", (), ON_ADMISSION, sql.column("service")),
    Query("city", "city", (), ON_ADMISSION, sql.column("city")),
    Query("unit", "unit", ("locations",), "on arrival in the unit", sql.column("unit")),
    Query("day", "day of the stay", (), "at the index time", sql.DAY, measured=True),
    Query("previous_stays", "previous stays", (), "when they end", sql.PREVIOUS_STAYS, measured=True),
    Query("previous_diagnoses", "the last visit's diagnoses", ("diagnoses",), CODED,
          sql.PREVIOUS_DIAGNOSES),
    Query("previous_medications", "the last visit's medications", ("medications",), CHARTED,
          sql.orders("previous_medication", "previous_id")),
    Query("medications", "medications", ("medications",), CHARTED, sql.orders("medication", "admission_id")),
    Query("drug_classes", "drug categories", ("medications",), CHARTED,
          sql.seen("medications", "'drug_class:' || category", sql.DRUGS)),
    Query("labs", "flagged labs", ("labs",), REPORTED,
          sql.seen("labs", "'lab:' || name || ':' || flag", where="flag IS NOT NULL")),
    Query("vitals", "flagged vitals", ("vitals",), CHARTED,
          sql.seen("vitals", "'vital:' || name || ':' || flag", where="flag IS NOT NULL")),
    Query("procedures", "procedures charted during care", ("procedures",), CHARTED,
          sql.seen("procedures", "'procedure:' || system || ':' || code", where="e.time IS NOT NULL")),
    Query("braden", "the latest Braden assessment", ("braden",), CHARTED,
          sql.braden("e.known_at <= r.index_time", "DESC"), measured=True),
    Query("colonization_pressure", "hospital colonization pressure", ("microbiology",), REPORTED,
          colonization.HOSPITAL, measured=True, compares_patients=True),
    Query("colonization_pressure", "unit colonization pressure", ("microbiology", "locations"), REPORTED,
          colonization.UNIT, measured=True, compares_patients=True),
    Query("curated", "curated age, nursing home and recent stay", (), ON_ADMISSION, sql.CURATED_ADMISSION),
    Query("curated", "curated history of C. difficile", (), f"{REPORTED}, or {CODED}", sql.CURATED_HISTORY,
          also_reads=("microbiology", "diagnoses")),
    Query("curated", "curated drugs", ("medications",), CHARTED, sql.CURATED_DRUGS),
    Query("curated", "curated procedures", ("procedures",), CHARTED, sql.CURATED_PROCEDURES),
    Query("discharge_diagnoses", "this stay's discharge diagnoses", ("diagnoses",), CODED,
          sql.DISCHARGE_DIAGNOSES, retrospective=True),
    Query("episode_drug_classes", "drug categories over the whole episode", ("medications",), "at the episode's end",
          sql.EPISODE_DRUG_CLASSES, retrospective=True),
    Query("episode_braden", "the episode's first Braden assessment", ("braden",), "when charted, however late",
          sql.braden(sql.IN_EPISODE, "ASC"), measured=True, retrospective=True),
)
# fmt: on
SAME_NAMES = ({"braden", "episode_braden"}, {"drug_classes", "episode_drug_classes"})


def queries_of(study: Study) -> list[Query]:
    groups = sorted({query.group for query in QUERIES})
    if unknown := set(study.features) - set(groups):
        raise InputError(f"study.features holds {min(unknown)!r}. Choose from: {', '.join(groups)}.")
    for pair in SAME_NAMES:
        if pair <= set(study.features):
            raise InputError(f"study.features holds both {' and '.join(sorted(pair))}. Keep one.")
    if "curated" in study.features and study.outcome.name != "cdiff":
        raise InputError("The feature group curated is for the outcome cdiff. Remove it from study.features.")
    if "colonization_pressure" in study.features and not study.outcome.organism:
        raise InputError("colonization_pressure needs study.outcome.organism. Remove it from study.features.")
    queries = [query for query in QUERIES if query.group in study.features]
    for query in queries:
        if query.retrospective and not study.retrospective:
            raise InputError(
                f"The feature group {query.group} is not known at the index time. "
                "Remove it from study.features, or set study.retrospective=true."
            )
    return queries
