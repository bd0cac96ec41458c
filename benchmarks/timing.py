"""What every benchmark shares: one way to time, and one way to print."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

import psutil
from rich import box
from rich.table import Table

from wardrisk.terminal import console


def best_time(job, repeats=5, budget=5.0):
    """Return the shortest of several runs of `job`, in seconds, and its result. Repeats stop once `budget` is spent."""
    times = []
    while len(times) < repeats and sum(times) < budget:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


def show(title, rows):
    """Print dictionaries that share their keys as a Markdown table."""
    table = Table(*rows[0], box=box.MARKDOWN)
    for row in rows:
        table.add_row(*(f"{value:.4g}" if isinstance(value, float) else str(value) for value in row.values()))
    console.width = 200
    console.print(title, table)


def whole_command(*words, cwd=None, exit_code=0):
    """Run a program, and return its seconds and the peak gigabytes of all its processes together."""
    with TemporaryFile("w+") as printed:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, words)), cwd=cwd, stdout=printed, stderr=printed)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(member.memory_info().rss for member in [process, *process.children(True)]))
                process.wait(0.1)
        seconds = time.perf_counter() - start
        if process.returncode != exit_code:
            printed.seek(0)
            raise SystemExit(printed.read())
    return seconds, peak / 1e9


def wardrisk(*words, **options):
    return whole_command(Path(sys.executable).with_name("wardrisk"), *words, **options)
