"""Random names of the published layouts give back the facts that they were made from."""

import random

import pytest

from fer.datasets.labels import canonical
from fer.datasets.registry import FORMATS
from fer.datasets.source import DatasetSource
from tests.datasets import miniatures as mini

SIX = ["anger", "disgust", "fear", "happiness", "sadness", "surprise"]


# Each gives a clip's files, a name that is nearly right, and the label, subject and level.
def crema_d(rng):
    actor, label = rng.randint(1001, 1091), rng.choice([*SIX[:5], "neutral"])
    code, level = rng.choice([("LO", 0), ("MD", 1), ("HI", 2), ("XX", None)])
    name = f"{actor}_{rng.choice(['IEO', 'DFA', 'SAD'])}_{label[:3].upper()}_{code}.flv"
    near = rng.choice([f"1{name}", f"1000{name[4:]}", name.replace(".flv", ".wav")])
    return {name: ""}, near, (label, str(actor), level)


def ravdess(rng):
    labels = ["neutral", "calm", "happiness", "sadness", "anger", "fear", "disgust", "surprise"]
    code, actor = rng.randrange(8), f"{rng.randint(1, 24):02d}"
    sound, channel, level, statement, take = rng.choices([1, 2], k=5)
    middle = f"0{channel}-0{code + 1}-0{level}-0{statement}-0{take}"
    near = rng.choice([f"03-{middle}-{actor}.mp4", f"01-{middle}-25.mp4", f"01-{middle}-00.mp4"])
    facts = labels[code], actor, level - 1 if code else None
    return {f"Actor_{actor}/0{sound}-{middle}-{actor}.mp4": ""}, near, facts


def bu3dfe(rng):
    subject, label = f"{rng.choice('FM')}{rng.randint(1, 56):04d}", rng.choice([*SIX, "neutral"])
    level = 0 if label == "neutral" else rng.randint(1, 4)
    name = f"{subject}/{subject}_{label[:2].upper()}0{level}{rng.choice(['WH', 'AE'])}_F2D.bmp"
    return {name: ""}, name.replace("F2D", "F3D"), (label, subject, level - 1 if level else None)


def ckplus(rng):
    subject, take = f"S{rng.randint(1, 999):03d}", f"{rng.randint(1, 99):03d}"
    code, stem = rng.randrange(8), f"{subject}/{take}/{subject}_{take}_{rng.randint(1, 70):08d}"
    files = {f"images/{stem}.png": "", f"Emotion/{stem}_emotion.txt": f"   {code:.7e}\n"}
    return files, f"Landmarks/{stem}_landmarks.txt", (mini.CK_CODES[code], subject, None)


def oulu_casia(rng):
    subject, label = f"P{rng.randint(1, 80):03d}", rng.choice(SIX)
    name = f"{subject}/{label.title()}/{rng.randint(0, 40):03d}.jpeg"
    return {name: ""}, f"{subject}/Other/001.jpeg", (label, subject, None)


@pytest.mark.parametrize("draw", [crema_d, ravdess, bu3dfe, ckplus, oulu_casia])
def test_names_give_their_facts_in_any_case_and_near_misses_give_nothing(tmp_path, draw):
    rng, expected = random.Random(0), {}
    for _ in range(150):
        files, near, facts = draw(rng)
        case = rng.choice([str, str.lower, str.upper])
        paths = [mini.text(tmp_path / case(name), content) for name, content in files.items()]
        mini.text(tmp_path / near)
        expected[paths[0].parent if draw in (ckplus, oulu_casia) else paths[0]] = facts
    name = {bu3dfe: "bu-3dfe"}.get(draw, draw.__name__.replace("_", "-"))
    listing = FORMATS[name].read(
        DatasetSource(path=str(tmp_path), media=str(tmp_path), format=name)
    )
    assert {e.path: (canonical(e.label), e.subject, e.level) for e in listing.entries} == expected
    assert len({entry.fold for entry in listing.entries} - {None}) == listing.published_folds
