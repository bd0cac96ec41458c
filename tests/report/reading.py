"""Helpers that read a written report, and the outputs that it came from."""

import csv
import json
import re
from html import unescape
from itertools import takewhile

import pandas as pd

from wardrisk.features.matrix import KEY

CDIFF, ULCER = ("cdiff",), ("pressure_ulcer",)
DAILY = ("pressure_ulcer_daily", "study.models=[braden]", "study.alert_rate=0.2")

# Whole numbers in these places count something other than patients or their records.
OTHER_COLUMNS = {"Variables", "Deciles", "Day of stay", "p", "Comparison"}
OTHER_TABLES = {"published.csv"}
OTHER_METRICS = re.compile("variables|arcs|blanket|breaches|number_needed_to_alert|trials")
WHOLE_TILE = re.compile(r"<p><strong>([\d,]+)</strong>")
COUNT_IN_WORDS = re.compile(
    r"(?<![\d.,≤])(\d[\d,]*)(?: of)?(?: the)?(?: \w+)? "
    r"(?:stays|cases|patients|rows|admissions|predictions)\b(?! or fewer| have\.)"
    r"|(?:missed|there were|Stays:|Cases:|duplicate:|\):) (\d[\d,]*)(?![\d,]*( or fewer|\.\d|%))"
)


def analysed(report):
    return pd.read_parquet(report.outputs.cohort).merge(pd.read_parquet(report.outputs.split), on=KEY)


def predicted(report, model):
    return analysed(report).merge(pd.read_parquet(report.outputs.predictions).query("model == @model"), on=KEY)


def first_number(cell):
    return float(re.match(r"-?[\d,.]+", cell.replace("−", "-"))[0].replace(",", ""))


def nearest_5(number):
    return (number + 2) // 5 * 5


def as_shown(number):
    return "≤12" if 1 <= number <= 12 else f"{nearest_5(number):,}"


def edit(path, change):
    change(pd.read_parquet(path)).to_parquet(path, index=False)


def table_rows(content):
    """A CSV file's rows, without the blank row and the title below them."""
    rows = csv.DictReader(content.decode("utf-8-sig").splitlines())
    return list(takewhile(lambda row: any(row.values()), rows))


def breaks_the_rule(number):
    return number % 5 != 0 or 0 < number <= 12


def exact_counts_in_text(text):
    numbers = [(int((found[1] or found[2]).replace(",", "")), found[0]) for found in COUNT_IN_WORDS.finditer(text)]
    return [words for number, words in numbers if breaks_the_rule(number)]


def exact_counts_in(html, files):
    """Find the counts that are neither hidden nor rounded, in a page's words and in its CSV files."""
    own_words = re.sub(r'<(style|script).*?</\1>|<section id="published">.*?</section>', "", html, flags=re.DOTALL)
    found = exact_counts_in_text(unescape(re.sub(r"<[^>]+>", "\n", own_words)))
    for name, content in files.items():
        for row in table_rows(content) if name.endswith(".csv") and name not in OTHER_TABLES else []:
            cells = [re.fullmatch(r"([\d,]+)( \([\d.]+%\))?", row[key]) for key in row.keys() - OTHER_COLUMNS]
            found += [(name, cell[0]) for cell in cells if cell and breaks_the_rule(int(cell[1].replace(",", "")))]
    return found


# Whole numbers under these keys of a stored model's metadata count something other than patients.
OTHER_KEYS = {"study", "parameters", "variables", "samples", "version", "trained_format", "last_period", "unnamed"}


def whole_numbers(value, path=()):
    if isinstance(value, dict):
        for key in value.keys() - OTHER_KEYS:
            yield from whole_numbers(value[key], (*path, key))
    elif isinstance(value, list):
        for item in value:
            yield from whole_numbers(item, path)
    elif type(value) is int:
        yield path, value


def exact_counts_in_mlflow(store, folder):
    """Find the counts that are neither hidden nor rounded, in a store's runs and versions and in its files."""
    client = store.client
    runs, versions = client.search_runs([store.experiment]), client.search_model_versions()
    files = [path for path in folder.rglob("*") if path.is_file() and "code" not in path.parts]

    words = [str(value) for run in runs for value in (*run.data.tags.values(), *run.inputs.dataset_inputs)]
    words += [str(value) for version in versions for value in (*version.tags.values(), version.description)]
    found = exact_counts_in_text("\n".join(words + [path.read_text() for path in files if path.suffix == ".md"]))
    for page in (path for path in files if path.suffix == ".html"):
        html = page.read_text()
        found += exact_counts_in(html, {path.name: path.read_bytes() for path in page.parent.glob("*/*.csv")})
        found += [tile for tile in WHOLE_TILE.findall(html) if breaks_the_rule(int(tile.replace(",", "")))]
    metadata = [json.loads(path.read_bytes()) for path in files if path.name == "facts.json"]
    found += [number for number in whole_numbers(metadata) if breaks_the_rule(number[1])]
    metrics = [metric for run in runs for metric in run.data.metrics.items() if not OTHER_METRICS.search(metric[0])]
    return found + [(key, value) for key, value in metrics if value > 1 and value % 1 == 0 and breaks_the_rule(value)]
