"""Every command, whole, on simulated hospitals read from CSV files.

Usage: python -m benchmarks.commands [ADMISSIONS ...]. 145,000 admissions in two years fill about 1,000 beds.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import show, wardrisk

AT = "at=2026-01-01"
COMMANDS = {
    "simulate": "simulate out=extract source.admissions={admissions}",
    "run cdiff": "run source=tables source.path=extract",
    "run, nothing to do": "run",
    "promote": "promote",
    "promote, against a champion": "promote model=curated force=true",
    "promote, rolling back": "promote version=1",
    "score": f"score {AT} out=list.html",
    "monitor": f"monitor {AT}",
    "validate": "validate",
    "run pressure_ulcer": "run study=pressure_ulcer source=tables source.path=extract",
    "promote its network": "promote study=pressure_ulcer model=network force=true",
    "score with it": f"score study=pressure_ulcer {AT} out=list.html",
    "run cdiff_daily": "run study=cdiff_daily source=tables source.path=extract",
    "promote it": "promote study=cdiff_daily force=true",
    "score a morning": "score study=cdiff_daily at=2025-12-31T07:00 out=list.html",
    "threshold": "threshold study=cdiff_daily alerts_a_day=10",
}
MISTAKES = {"--help": 0, "rnu": 2, "run study.predict_att=72h": 2, "run source=tables source.path=nowhere": 2}


def cost(seconds, gigabytes):
    return f"{seconds:.2f} s, {gigabytes:.1f} GB"


def main():
    with TemporaryDirectory() as workspace:
        found = {"init": wardrisk("init", workspace)}
        found |= {words: wardrisk(*words.split(), cwd=workspace, exit_code=code) for words, code in MISTAKES.items()}
        found |= {label: wardrisk("demo", cwd=workspace) for label in ("demo", "demo, again")}
    show("In a new workspace", [{"command": label, "cost": cost(*figures)} for label, figures in found.items()])

    rows = {label: {"command": label} for label in COMMANDS}
    for admissions in map(int, sys.argv[1:] or (12_000, 75_000, 145_000, 750_000)):
        with TemporaryDirectory() as scratch:
            workspace = Path(scratch, "workspace")
            wardrisk("init", workspace)
            for label, words in COMMANDS.items():
                rows[label][f"{admissions:,}"] = cost(
                    *wardrisk(*words.format(admissions=admissions).split(), cwd=workspace)
                )
    show("By the number of admissions", list(rows.values()))


if __name__ == "__main__":
    main()
