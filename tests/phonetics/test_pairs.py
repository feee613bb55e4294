import math

import pytest

from gramtune.phonetics.lexicon import Lexicon
from gramtune.phonetics.pairs import confusion_pairs


def pairs_of(true_text, alternatives):
    pairs = confusion_pairs([(true_text, alternatives)], Lexicon())
    return {
        (" ".join(decoded), " ".join(true)): weight for (decoded, true), weight in pairs.items()
    }


def test_alternatives_share_each_word_said():
    pairs = pairs_of("Go left", {"go left": math.log(0.8), "no left": math.log(0.2)})
    assert pairs == pytest.approx(
        {("G OW", "G OW"): 2 / 3, ("N OW", "G OW"): 1 / 3, ("L EH F T", "L EH F T"): 1}
    )


def test_written_forms_of_one_phrase_are_one_alternative():
    pairs = pairs_of("nine", {"9": -2.0, "Nine.": -2.0, "mine": -2.0 + math.log(2)})
    assert pairs == pytest.approx({("N AY N", "N AY N"): 0.5, ("M AY N", "N AY N"): 0.5})


def test_a_word_may_be_heard_as_two():
    assert pairs_of("backward", {"back word": -1}) == {("B AE K W ER D", "B AE K W ER D"): 1}


def test_takes_the_closest_pronunciations():
    assert pairs_of("read", {"reed": -1}) == {("R IY D", "R IY D"): 1}


def test_a_near_miss_counts_though_it_shares_no_phone():
    assert pairs_of("up", {"off": -1}) == {("AO F", "AH P"): 1}


@pytest.mark.parametrize(
    "alternatives", [{}, {"": -1}, {"up": -math.inf}, {"thank you very much": -1}, {"elephant": -1}]
)
def test_what_is_no_mishearing_gives_no_pair(alternatives):
    assert pairs_of("up", alternatives) == {}
