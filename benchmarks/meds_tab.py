"""`prepare study=sepsis` as a whole command, against MEDS-Tab computing five summaries over two windows.

MEDS-Tab pins other libraries, so install it in an environment of its own and put its commands on PATH. It gets a
tenth of the stays, already converted to MEDS. Only the part of its time that grows with the stays is multiplied by 10.
"""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from benchmarks.timing import show, wardrisk, whole_command

SUMMARIES = "tabularization.aggs=[value/count,value/sum,value/sum_sqd,value/min,value/max]"
WINDOWS = "tabularization.window_sizes=[6h,full]"
AS_MEDS = """
    SELECT admission_id[2:]::BIGINT AS subject_id, time::TIMESTAMP AS time, name AS code, value::FLOAT AS numeric_value
    FROM read_parquet($files) WHERE subject_id % $one_in = 0 ORDER BY ALL
"""


def meds_tab_seconds(extract, folder, one_in):
    shard = folder / "meds" / "train" / "0.parquet"
    shard.parent.mkdir(parents=True)
    files = [str(extract / f"{table}.parquet") for table in ("labs", "vitals")]
    duckdb.sql(AS_MEDS, params={"files": files, "one_in": one_in}).write_parquet(str(shard))
    places = f"input_dir={folder / 'meds'}", f"output_dir={folder / 'out'}"
    describe, _ = whole_command("meds-tab-describe", *places)
    tabularize, _ = whole_command("meds-tab-tabularize-time-series", *places, SUMMARIES, WINDOWS)
    return describe + tabularize


def main():
    if not shutil.which("meds-tab-describe"):
        print("MEDS-Tab is not on PATH, so this benchmark was skipped.")
        return
    extract = Path(os.environ["WARDRISK_TEST_DATA"]).resolve() / "icu-sepsis"
    with TemporaryDirectory() as scratch:
        workspace = Path(scratch, "workspace")
        wardrisk("init", workspace)
        ours, gigabytes = wardrisk("prepare", "study=sepsis", "source=tables", f"source.path={extract}", cwd=workspace)
        start_up = meds_tab_seconds(extract, Path(scratch, "few"), one_in=2000)
        tenth = meds_tab_seconds(extract, Path(scratch, "tenth"), one_in=10)
    theirs = start_up + 10 * (tenth - start_up)
    figures = {"wardrisk, s": ours, "GB": gigabytes, "MEDS-Tab's start-up, s": start_up, "on a tenth, s": tenth}
    show("From the sepsis extract to features", [figures | {"scaled, s": theirs, "times as fast": theirs / ours}])


if __name__ == "__main__":
    main()
