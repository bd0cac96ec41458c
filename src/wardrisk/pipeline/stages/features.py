"""Gather what was known at each row's index time."""

import pandas as pd

from wardrisk.cohort.eligibility import add_index_rows, add_stays
from wardrisk.cohort.lookups import add_lookups
from wardrisk.database import connect
from wardrisk.features.extract import extract_features
from wardrisk.features.feeds import usual_feeds
from wardrisk.features.groups import queries_of
from wardrisk.features.matrix import KEY
from wardrisk.features.summary import FeatureSummary
from wardrisk.files import replacing, write_json
from wardrisk.outputs import Outputs
from wardrisk.settings.settings import Settings
from wardrisk.sources.schema import open_tables
from wardrisk.sources.span import extract_span
from wardrisk.terminal import progress
from wardrisk.vocabulary.vocabulary import Vocabulary


def run(outputs: Outputs, settings: Settings) -> None:
    keys = pd.read_parquet(outputs.cohort, columns=KEY)
    with connect(outputs.spill) as db:
        provenance = open_tables(db, outputs.tables)
        add_lookups(db, settings.study.outcome, Vocabulary.read(outputs.vocabulary))
        add_stays(db, settings.study)
        db.register("keys", keys)
        add_index_rows(db, "FROM keys")
        features, yields = extract_features(db, progress(queries_of(settings.study), "Feature groups"), provenance)
        feeds, start = usual_feeds(db, provenance), extract_span(db)[0]
    with replacing(outputs.features) as scratch:
        features.write(scratch, keys)
    write_json(
        outputs.feature_summary,
        FeatureSummary(yields, feeds, f"{start:%Y-%m-%d}"),
    )
