"""Reads one simulated hospital from CSV files and from PostgreSQL, which this starts on loopback.

Usage: python -m benchmarks.database [--rows 50_000_000]
"""

import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import show, wardrisk, whole_command
from tests.postgres import load_folder, postgres_server

ROWS_AN_ADMISSION = 120
CLEAN = """
import sys
from pathlib import Path
from wardrisk.settings.source import FileSource
from wardrisk.sources.load import write_tables
write_tables(FileSource(name="tables", path=sys.argv[1]), Path(sys.argv[2]))
"""


def main(rows):
    with TemporaryDirectory() as scratch, postgres_server() as url:
        extract = Path(scratch, "extract")
        wardrisk("simulate", f"out={extract}", f"source.admissions={rows // ROWS_AN_ADMISSION}", cwd=scratch)
        counted = load_folder(url, extract)

        results, written = [], []
        for name, path in {"CSV": extract, "PostgreSQL": url}.items():
            seconds, gigabytes = whole_command(sys.executable, "-c", CLEAN, path, Path(scratch, name))
            results.append({"source": name, "seconds": seconds, "peak GB": gigabytes})
            written.append({file.name: file.read_bytes() for file in Path(scratch, name).iterdir()})
        assert written[0] == written[1], "The cleaned tables differ."
    ratio = results[1]["seconds"] / results[0]["seconds"]
    show(f"{counted:,} rows to the same cleaned bytes. PostgreSQL takes {ratio:.2f} times as long.", results)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    main(parser.parse_args().rows)
