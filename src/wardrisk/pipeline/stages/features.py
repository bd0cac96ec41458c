"""Gather what was known at each row's index time."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

import pandas as pd

from wardrisk.cohort.eligibility import add_index_rows, add_stays
from wardrisk.cohort.lookups import add_lookups
from wardrisk.database import another_connection, connect
from wardrisk.features.extract import Extraction
from wardrisk.features.groups import groups_of
from wardrisk.features.long_form import write_features
from wardrisk.features.matrix import KEY
from wardrisk.features.overview import FeatureSummary
from wardrisk.features.table_profiles import profile_tables
from wardrisk.files import replacing, write_json
from wardrisk.outputs import Outputs
from wardrisk.settings.settings import Settings
from wardrisk.sources.schema import open_tables
from wardrisk.sources.span import extract_span
from wardrisk.vocabulary.vocabulary import Vocabulary


def run(outputs: Outputs, settings: Settings, wanted: Collection[str] | None = None) -> None:
    """`wanted` names the variables of a model that was trained elsewhere."""
    study, keys = settings.study, pd.read_parquet(outputs.cohort, columns=KEY)
    training = (keys.merge(pd.read_parquet(outputs.split), "left", on=KEY).part == "train").to_numpy()
    with connect(outputs.spill) as db, replacing(outputs.features) as scratch:
        provenance = open_tables(db, outputs.tables)
        add_lookups(db, study.outcome, Vocabulary.read(outputs.vocabulary))
        with another_connection(db) as cursor, ThreadPoolExecutor(1) as background:
            feeds = background.submit(profile_tables, cursor, provenance, study)
            add_stays(db, study)
            db.register("keys", keys)
            add_index_rows(db, "FROM keys")
            extraction = Extraction(db, study, groups_of(study), provenance, training=training, wanted=wanted)
            write_features(scratch, extraction.batches(), keys)
        start = extract_span(db)[0]
    summary = FeatureSummary(extraction.group_summaries(), feeds.result(), f"{start:%Y-%m-%d}", extraction.unused)
    write_json(outputs.feature_summary, summary)
