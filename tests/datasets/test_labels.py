import random

import pytest

from fer.datasets.labels import Vocabulary, canonical, person_key
from fer.runtime.errors import FerError

SPELLINGS = {"happiness": ["happy", "joy", "hap"], "anger": ["angry"], "very bored": []}


def retyped(rng, word):
    """In any case, with stray spaces, and some letters in their full-width form."""
    letters = [rng.choice([c, c.upper(), chr(ord(c) + 0xFEE0)]) if c != " " else "  " for c in word]
    return rng.choice(["", " ", "\t"]) + "".join(letters) + rng.choice(["", " ", "\xa0"])


def test_a_class_has_one_name_however_it_is_typed():
    rng = random.Random(0)
    for name, others in list(SPELLINGS.items()) * 100:
        assert canonical(retyped(rng, rng.choice([name, *others]))) == name


def test_a_code_is_the_same_with_any_zeros_before_it_or_after_its_point():
    rng = random.Random(1)
    for code in range(300):
        written = "0" * rng.randrange(3) + str(code) + rng.choice(["", ".0", ".00"])
        assert canonical(written) == str(code)
        assert canonical(f"{code}.5") == f"{code}.5"


def test_any_text_is_refused_until_declared_and_then_keeps_one_name():
    rng = random.Random(2)
    for _ in range(200):
        label = "".join(rng.choices("aZé微0 1.-/$(;", k=rng.randint(1, 8))) + "x"
        with pytest.raises(FerError, match="row 2: unknown label"):
            Vocabulary({}).translate({label: "row 2"})
        vocabulary = Vocabulary({label: label})
        name = vocabulary.translate({label: "row 2"})[label]
        assert vocabulary.translate({name: "", label.upper(): ""}) == {
            name: name,
            label.upper(): name,
        }


def test_ids_match_across_case_padding_and_separators_and_no_further():
    people = [
        ["S01", "S1", "s001", "S_1", "s-01", "S 1", "\uff33\uff11"],
        ["1", "01", "1.0", "#1"],
        ["0", "000"],
        ["1_12", "01-012"],
        ["O'Neil", "o\u2019neil"],
        ["Mary-Jane", "mary jane", "MaryJane"],
        *([id] for id in ["S10", "S100", "S101", "S11", "F1", "10", "11_2", "112", "1a", "_", "."]),
    ]
    keys = [set(map(person_key, spellings)) for spellings in people]
    assert all(len(key) == 1 for key in keys)
    assert len(set.union(*keys)) == len(people)
