"""What every benchmark shares: one way to time, and one way to print."""

import time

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
