import pytest

from gramtune.errors import InputError
from gramtune.phonetics.lexicon import Lexicon
from gramtune.phonetics.similarity import similarity
from tests.phonetics.reference import said


@pytest.mark.parametrize(
    "words", [("to", "TWO"), ("read", "red"), ("read", "reed"), ("8", "ate"), ("ZOP", "z o p")]
)
def test_what_can_be_said_the_same_scores_one(words):
    assert similarity(*words) == 1


@pytest.mark.parametrize(
    ("word", "near", "far"),
    [("no", "go", "stop"), ("up", "off", "seven"), ("Boston", "Austin", "Chicago")],
)
def test_a_near_miss_is_well_above_a_stranger(word, near, far):
    assert 1 > similarity(word, near) > similarity(word, far) + 0.25


def test_uses_the_given_lexicon():
    assert (
        similarity("qty", "quantity", lexicon=Lexicon({"qty": [said("K W AA N T AH T IY")]})) == 1
    )


@pytest.mark.parametrize("text", ["", " ", "?!"])
def test_refuses_what_cannot_be_said(text):
    with pytest.raises(InputError, match="nothing to say aloud"):
        similarity("go", text)
