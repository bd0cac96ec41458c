"""A count is safe when it is not shown, and other data would have looked the same."""

from collections import defaultdict
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_curve

from wardrisk.evaluation.masking import MASKED, about, few, hidden, pair, parts, runs, share
from wardrisk.evaluation.thresholds import Confusion, confusions
from wardrisk.report.groups import POOLED, nameable
from wardrisk.report.sections.alerts import confusion_row
from wardrisk.report.sections.calibration import spaced_thresholds
from wardrisk.report.sections.discrimination import roc_points
from wardrisk.report.sections.flow import masked_flow
from wardrisk.report.sections.quality import quality_row
from wardrisk.report.sections.table_one import category_rows, flag_row
from wardrisk.report.sections.timing import binned
from wardrisk.sources.schema import TableQuality

seeded = settings(derandomize=True, deadline=None, max_examples=150)
counts = st.one_of(st.integers(0, 14), st.integers(0, 400))
tables = st.integers(1, 4).flatmap(lambda n: st.lists(st.lists(counts, min_size=n, max_size=n), min_size=1, max_size=9))


def given_away(worlds, publish):
    """The small counts that a reader who knows the rule could deduce from what is published."""
    alike = defaultdict(list)
    for world in worlds:
        alike[repr(publish(*world))].append(world)
    return [
        group[0]
        for group in alike.values()
        for values in zip(*group, strict=True)
        if len(set(values)) == 1 and few(values[0])
    ]


def with_sum(total, cells):
    return [(*head, total - sum(head)) for head in product(range(total + 1), repeat=cells - 1) if sum(head) <= total]


def test_masking_the_small_count_alone_would_give_it_away():
    assert given_away(with_sum(40, 2), lambda *cells: [MASKED if few(n) else n for n in cells])


@pytest.mark.parametrize("total", [11, 12, 19, 20, 21, 22, 30, 33, 45])
def test_no_part_of_a_total_can_be_deduced(total):
    assert not given_away(with_sum(total, 2), lambda a, b: (pair(a, b), share(a, b), share(b, a)))
    assert not given_away(with_sum(total, 3), lambda *cells: parts(cells))
    assert not given_away(with_sum(total, 3), lambda *cells: [about(n) for n in cells] if total > 33 else None)


@pytest.mark.parametrize(("cases", "others"), [(11, 40), (21, 22), (30, 45)])
def test_no_cell_of_a_confusion_matrix_can_be_deduced_from_its_rates(cases, others):
    worlds = [(*a, *b) for a in with_sum(cases, 2) for b in with_sum(others, 2)]

    assert not given_away(worlds, lambda tp, fn, fp, tn: confusion_row(Confusion(tp, fp, fn, tn)))


def test_no_step_of_the_flow_can_be_deduced():
    worlds = [world for world in product(range(25), repeat=3) if sum(world) < 25]

    assert not given_away(worlds, lambda a, b, c: masked_flow([a, b], [c], 500))


def test_rows_set_aside_cannot_be_deduced_from_those_read_and_kept():
    def publish(a, b):
        return quality_row(TableQuality(900 + a + b, 900, {"duplicate": a, "no stay": b}))

    assert not given_away(product(range(30), repeat=2), publish)


def test_no_cell_of_table_one_can_be_deduced():
    def publish(cases_with, cases_without, others_with, others_without):
        sizes = [cases_with, cases_without, others_with, others_without]
        y, flag = np.repeat([True, True, False, False], sizes), np.repeat([True, False, True, False], sizes)
        return flag_row("", flag, y), category_rows("", nameable(pd.Series(flag), pd.Series(range(len(y)))), y)

    assert not given_away([(*a, *b) for a in with_sum(14, 2) for b in with_sum(24, 2)], publish)


@seeded
@given(tables)
def test_what_is_withheld_never_sums_to_a_small_count(rows):
    table = np.array(rows)
    hide = hidden(table)

    assert not few(table[~hide]).any()
    assert hide.all() or not few(table[hide].sum(axis=0)).any()
    assert hide.any() == few(table).any()


@seeded
@given(tables)
def test_runs_cover_the_rows_and_hold_no_small_count(rows):
    table, found = np.array(rows), runs(rows)

    assert not few([table[run].sum(axis=0) for run in found]).any()
    covered = [row for run in found for row in range(run.start, run.stop)]
    assert covered == ([] if few(table.sum(axis=0)).any() else list(range(len(table))))


@pytest.mark.parametrize("seed", range(20))
def test_no_step_of_a_curve_or_bar_of_a_histogram_is_a_small_count(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(900) < rng.integers(11, 200)
    risk = (rng.beta(1, 8, len(y)) + 0.1 * y * rng.random(len(y))).round(rng.integers(1, 5))

    fp, tp = roc_points(y, risk)
    assert not few([np.diff([0, *fp, (~y).sum()]), np.diff([0, *tp, y.sum()])]).any()
    false, true, _ = roc_curve(y, risk, drop_intermediate=False)
    assert set(zip(fp / (~y).sum(), tp / y.sum(), strict=True)) <= set(zip(false, true, strict=True))

    at = confusions(y, risk, [-1, *spaced_thresholds(y, risk, np.linspace(0, 0.5, 41)), 2])
    assert not few(np.diff([at.tp, at.fp])).any()

    _, bars = binned(rng.exponential(5, y.sum()), rng.exponential(3, 40))
    assert not few(bars).any()
    assert bars.sum(axis=0).tolist() == [y.sum(), 40]


def test_a_unit_is_named_by_its_patients_and_not_by_their_stays():
    units = pd.Series(["Burns"] * 50 + ["East"] * 20 + ["West"] * 40)
    patients = pd.Series([1, 2] * 25 + list(range(100, 160)))

    assert nameable(units, patients).value_counts().to_dict() == {"West": 40, POOLED: 70}
