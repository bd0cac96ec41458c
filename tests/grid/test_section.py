from dataclasses import replace

from wardrisk.report.blocks import Banner, Figure, Table, unfolded
from wardrisk.report.grid import grid_section
from wardrisk.report.page import render_page


def test_table_2_shows_each_sets_best_mean_beside_the_published_one(finished):
    outputs, settings, results = finished
    section = grid_section(outputs, settings)
    named = {block.name: block for block in unfolded(section.blocks) if isinstance(block, Table | Figure)}
    trials = results.trials[results.trials.entry.str.match("BD-(?!ess)")]
    best = trials.groupby("entry").auroc.agg(["mean", "std"]).sort_values("mean", kind="stable").iloc[-1]

    table = named["grid-feature-sets"]
    assert table.rows[0][table.columns.index("BD")] == f"{best['mean']:.3f} ({best['std']:.3f})"
    assert table.rows[-2:] == [
        ["Published, from another hospital (Kaewprag et al. 2017)"],
        ["AUC", "–", "0.619", "0.810", "0.827", "0.819"],
    ]
    assert "optimistic" in table.note
    assert len(named["grid-configurations"].rows) == 16
    assert "Braden total of 13 or less" in named["grid-box-plots"].svg
    assert "Pressure" in named["grid-best-network"].svg
    assert "Equivalent sample size" in named["grid-sample-size"].svg
    assert render_page("", "", [section]) == render_page("", "", [grid_section(outputs, settings)])


def test_a_stale_grid_gives_a_notice_and_no_figure(finished):
    outputs, settings, _ = finished

    (notice,) = grid_section(outputs, replace(settings, seed=1)).blocks
    assert isinstance(notice, Banner)
    assert "wardrisk grid study=pressure_ulcer_paper" in notice.text


def test_a_study_without_a_grid_has_no_section(new_study):
    assert not grid_section(*new_study()).blocks
