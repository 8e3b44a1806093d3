import pytest

from fer.report.ablations import compare_sweep
from fer.runtime.errors import FerError
from fer.studies.sweep import arms_of, gather_sweep
from tests.report.made import entry, predictions, seeded


def tried(test, validation=None, data="da7a", **settings):
    result = {"settings": {"epochs": 2} | settings, "data_hash": data}
    return entry("net", test, result=result, validation=test if validation is None else validation)


def table_of(*entries):
    return compare_sweep("t", "T", arms_of(list(entries)))[0]


def column(table, name):
    return [str(cell) for cell in table.cells(name)]


def test_validation_chooses_the_winner_and_test_never_does():
    table = table_of(
        tried(predictions(1), predictions(0.5), depths=[10]),
        tried(predictions(0), predictions(1), depths=[5]),
        tried(predictions(0.5), predictions(0), depths=[5, 10]),
    )
    assert (column(table, "depths"), table.chosen) == (["[5]", "[5, 10]", "[10]"], 0)
    assert "epochs" not in table.columns
    assert table.note.startswith("Chosen on validation people: [5].")


def test_seeds_pool_alike_from_one_experiment_or_many_and_count_once():
    right, wrong = predictions(1), predictions(0)
    table = table_of(
        tried(seeded(right, wrong), lbp=True),
        tried(right, lbp=False),
        tried(wrong.assign(seed=1), lbp=False),
        tried(wrong.assign(seed=1), lbp=False),
    )
    assert column(table, "UAR % over seeds") == ["50.0 ± 70.7"] * 2
    assert "the first of a tie" in table.note


def test_the_choice_is_also_made_within_each_fold():
    right, wrong = predictions(1), predictions(0)
    first, rest = right.where(right["fold"] == "1", wrong), wrong.where(right["fold"] == "1", right)
    table = table_of(tried(right, first, width=1), tried(wrong, rest, width=2))
    assert table.chosen == 1
    assert "its own validation people alone, gives 25.0% UAR" in table.note


def test_dropping_hard_clips_wins_no_sweep():
    table = predictions(0.6)
    picky = table[table["label"] == table["predicted"]]
    found = table_of(tried(table, min_frames=1), tried(picky, data="0the", min_frames=9))
    assert column(found, "Validation UAR %") == ["100.0", "100.0"]
    assert f"{len(picky)} samples" in found.note
    assert "data" not in found.columns


def test_other_data_is_never_pooled_as_another_seed():
    table = table_of(tried(predictions(1)), tried(predictions(0).assign(seed=1), data="edit"))
    assert sorted(column(table, "data")) == ["da7a", "edit"]


def test_experiments_on_other_folds_are_not_ranked():
    table = predictions(1)
    with pytest.raises(FerError, match="differ in split, and are tested on different folds"):
        table_of(
            tried(table, split=0), tried(table.assign(fold=table["fold"][::-1].values), split=1)
        )


@pytest.mark.usefixtures("new_workspace")
@pytest.mark.parametrize(
    ("run", "message"),
    [("multirat", "one of the runs: demo-hybrid"), ("multirate", "dvc exp run --run-all")],
)
def test_a_sweep_that_cannot_be_gathered_says_why(run, message):
    with pytest.raises(FerError, match=message):
        gather_sweep(run, [])
