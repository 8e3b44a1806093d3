import pandas as pd
import pytest

from fer.report.ranking import on_shared, standings
from fer.report.verdict import gap_sentence, verdict
from tests.report.made import entry, predictions


def names(group):
    return [one.name for one in group.ranked]


def headline(*entries):
    return verdict(standings(entries)[0].groups[0])


def test_easier_settings_never_win_the_headline():
    easy = predictions(1)
    (lab,) = standings(
        [
            entry("leaky", easy, protocol="random_clips"),
            entry("also_leaky", easy, protocol="random_clips"),
            entry("hybrid", easy, variant="person_calibrated"),
            entry("visitor", easy, protocol="across_datasets"),
            entry("hybrid", predictions(0.5)),
        ]
    )
    assert [names(group) for group in lab.groups] == [
        ["hybrid"],
        ["visitor"],
        ["hybrid calibrated"],
        ["leaky", "also_leaky"],
    ]


def test_real_datasets_come_before_synthetic_ones():
    drawn = entry("sfcn", predictions(0.9), "demo", result={"synthetic": True})
    found = standings([drawn, entry("sfcn", predictions(0.5))])
    assert [(one.dataset, one.synthetic) for one in found] == [("lab", False), ("demo", True)]


def test_dropping_the_hard_clips_wins_nothing():
    table = predictions(0.6)
    picky = table[table["label"] == table["predicted"]]
    places = standings([entry("picky", picky), entry("thorough", table)])[0].groups[0].places
    assert [len(place.predictions) for place in places] == [len(picky)] * 2
    assert [place.scores["uar"].value for place in places] == [1, 1]


def test_a_model_with_more_classes_chooses_among_the_shared_ones():
    wide = predictions(1, ("anger", "contempt", "fear")).assign(p_contempt=9, predicted="contempt")
    narrow = predictions(1, ("anger", "fear", "neutral"))
    for table in on_shared([entry("wide", wide), entry("narrow", narrow)]):
        assert set(table["label"]) == {"anger", "fear"}
        assert table["predicted"].tolist() == table["label"].tolist()


def test_a_clip_with_a_sample_per_level_is_answered_by_its_peak():
    peak, weak = predictions(1).assign(level=3), predictions(0).assign(level=0)
    levels = pd.concat([peak, weak.assign(sample=weak["sample"] + "#low")])
    shared, _ = on_shared([entry("mlcnn", levels), entry("sfcn", predictions(0.5))])
    assert len(shared) == len(peak)
    assert (shared["label"] == shared["predicted"]).all()


def test_runs_without_shared_classes_are_not_ranked():
    others = entry("other", predictions(1, ("anger", "pain")))
    assert "cannot be ranked" in headline(entry("sfcn", predictions(1)), others).claim


def test_only_a_clear_lead_is_called_best():
    good = entry("good", predictions(0.9))
    assert headline(entry("poor", predictions(0.4)), good).claim.startswith("good is best")
    assert "may be as good" in headline(entry("near", predictions(0.88, seed=1)), good).claim


def test_a_score_near_chance_is_called_so():
    assert "not clearly above 33.3%" in headline(entry("poor", predictions(0.35))).evidence
    assert "against 33.3%" in headline(entry("good", predictions(0.9))).evidence


def test_a_gap_needs_runs_that_differ_in_protocol_alone():
    honest = entry("sfcn", predictions(0.5))
    twin = entry("sfcn_random", predictions(1), protocol="random_clips", method="sfcn")
    other = entry("mlcnn", predictions(1), protocol="random_clips")
    visitor = entry("sfcn_visitor", predictions(0.2), protocol="across_datasets", method="sfcn")
    (gap,) = standings([twin, other, visitor, honest])[0].gaps
    assert (gap.strict.entry, gap.loose.entry) == (honest, twin)
    assert gap.size.value == pytest.approx(1 - honest.result.metrics["uar"])
    assert gap_sentence(gap).endswith("to 100.0% under 4 random clip folds.")
