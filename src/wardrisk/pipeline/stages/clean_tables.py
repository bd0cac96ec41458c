"""Read the source into cleaned tables."""

import pyarrow as pa
import pyarrow.parquet as pq

from wardrisk.files import replacing
from wardrisk.outputs import Outputs
from wardrisk.settings.settings import Settings
from wardrisk.settings.simulator import Simulator
from wardrisk.sources.databases.snapshots import kept_copy
from wardrisk.sources.load import write_tables
from wardrisk.sources.wordings import drafting
from wardrisk.vocabulary.site_files import read_wordings

NO_TRUE_RISKS = pa.schema({"admission_id": "string", "outcome": "string", "time": "timestamp[us]", "risk": "double"})


def run(outputs: Outputs, settings: Settings) -> None:
    given, true_risks = None, NO_TRUE_RISKS.empty_table()
    if isinstance(settings.source, Simulator):
        from wardrisk.simulator.hospital import simulate

        hospital = simulate(settings.source)
        given, true_risks = hospital.tables, hospital.true_risks.select(NO_TRUE_RISKS.names).cast(NO_TRUE_RISKS)
    wordings = read_wordings(settings.vocabulary)
    with replacing(outputs.tables) as tables, replacing(outputs.true_risks) as risks:
        source = kept_copy(settings.source, outputs.snapshot)
        with drafting(outputs.wordings_draft, wordings):
            write_tables(source, tables, given=given, wordings=wordings)
        pq.write_table(true_risks, risks)
