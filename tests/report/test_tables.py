import pandas as pd
import pytest

from fer.evaluation.fusion import fusion_curve
from fer.report.ablations import compare_arms, fusion_weights
from fer.report.breakdown import class_table, slice_table, slices
from fer.report.overview import funnel_table, spread_table
from fer.report.published import published_tables
from fer.report.ranking import standings
from fer.report.terminal import summary
from tests.report.made import entry, predictions, seeded


def test_recall_and_precision_by_class():
    table = predictions(1).replace({"predicted": {"fear": "anger"}})
    anger, fear, _ = class_table(entry("sfcn", table)).rows
    assert (anger["Recall %"].value, anger["Precision %"].value) == (100, 50)
    assert (fear["Recall %"].value, fear["Precision %"]) == (0, "")


def test_slices_come_with_their_counts():
    table = predictions(1)
    table["meta_site"] = table["subject"].map({"p0": "north", "p1": "north", "p2": "south"})
    table.loc[table["subject"] == "p2", "predicted"] = "anger"
    assert [[*row[1:4], row[4].split()[0]] for row in slice_table(entry("sfcn", table)).texts] == [
        ["north", "2", "24", "100.0"],
        ["south", "1", "12", "33.3"],
        ["(not given)", "5", "60", "100.0"],
    ]


def test_many_numbers_are_cut_into_quarters():
    ages = pd.Series([*map(str, range(5, 21)), None], dtype="string")
    counts = slices(ages).value_counts(sort=False)
    assert list(counts[counts > 0].items()) == [
        ("5 to 8", 4),
        ("9 to 12", 4),
        ("13 to 16", 4),
        ("17 to 20", 4),
        ("(not given)", 1),
    ]


def test_rare_words_are_pooled():
    towns = pd.Series(["big"] * 5 + [f"small {n}" for n in range(30)], dtype="string")
    counts = slices(towns).value_counts()
    assert (counts["big"], counts["(all others)"]) == (5, 20)


def test_the_funnel_accounts_for_every_clip():
    table = funnel_table(standings([entry(run, predictions(1)) for run in ("a", "b")])[0])
    assert table.columns == ["Step", "a, b"]
    assert table.texts[:3] == [
        ["Clips found", "97"],
        ["Left out: no face", "1"],
        ["Clips used", "96"],
    ]


def test_published_figures_state_what_differs():
    sizes = ("model.epochs: 5 -> 150",)
    run = entry("multirate", predictions(1), data_format="ckplus", off_paper=sizes)
    (table,) = published_tables(run)
    assert table.texts == [["Emotion accuracy %", "96.2", "100.0"]]
    assert "not comparable" in table.note
    assert sizes[0] in table.note

    alike = entry("multirate", predictions(1), protocol="multirate_paper", data_format="mmi")
    assert "not comparable" not in next(published_tables(alike)).note


@pytest.mark.parametrize(("run", "form"), [("multirate", "table"), ("dfscn", "ckplus")])
def test_nothing_is_shown_where_nothing_was_published(run, form):
    assert not list(published_tables(entry(run, predictions(1), data_format=form)))


def test_arms_are_averaged_over_trials_and_compared_with_the_first():
    rights = {"without": (0, 0), "with": (0, 1)}
    arms = {
        arm: [entry("sfcn", predictions(right).assign(seed=n)) for n, right in enumerate(own)]
        for arm, own in rights.items()
    }
    table, chart = compare_arms("lab.lbp", "LBP", arms)
    row = table.rows[1]
    assert (row["UAR %"].value, row["Gain"].value, row["UAR % by trial"]) == (50, 50, "0.0, 100.0")
    assert "4 subject folds" in chart.svg


def test_the_fusion_study_runs_from_one_network_to_the_other():
    sequence, still = predictions(1), predictions(0)
    curve = {"fusion_curve": fusion_curve(sequence, still)}
    table, _ = fusion_weights("t", "T", [entry("dfscn", sequence, result=curve, variant="fused")])
    assert [table.texts[0][:2], table.texts[-1][:2]] == [["0.0", "0.0"], ["1.0", "100.0"]]


def test_mean_and_sd_stand_beside_the_pooled_score():
    run = entry("sfcn", seeded(predictions(1), predictions(0)), validation=predictions(1))
    table = spread_table(standings([run])[0].groups[0], "lab")
    row = dict(zip(table.columns, table.texts[0], strict=True))
    assert row["UAR %"].startswith("50.0 (")
    assert (row["UAR % over folds"], row["UAR % over seeds"]) == ("50.0 ± 0.0", "50.0 ± 70.7")
    assert row["Validation UAR %"] == "100.0"
    assert "over 4 folds and over 2 seeds" in table.note


def test_the_terminal_gives_each_figure_with_its_protocol():
    drawn = entry("sfcn", predictions(1), "demo", "random_clips", {"synthetic": True})
    lines = summary(standings([drawn])).splitlines()
    assert lines[0] == "demo: 4 random clip folds; people may be on both sides; synthetic data"
    assert " ".join(lines[4].split()) == "sfcn 100.0 (94.5 to 100.0) 0.0 100.0 100.0 3 96"


@pytest.mark.parametrize("width", [60, 80])
def test_a_narrow_terminal_loses_no_word_or_digit(width):
    long = entry("a_run_with_a_very_long_name", seeded(predictions(0.9), predictions(0.8)))
    datasets = standings([long, entry("sfcn", predictions(0.5, people=100))])
    narrow, wide = summary(datasets, width), summary(datasets, 500)
    assert max(map(len, narrow.splitlines())) <= width
    assert set(narrow.split()) == set(wide.split()) > {"1,200", "Accuracy", "Shared", "Seed"}
