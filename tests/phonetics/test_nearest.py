import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gramtune.phonetics import dictionary
from gramtune.phonetics.crf import PhoneCrf
from gramtune.phonetics.nearest import nearest
from gramtune.phonetics.profiles import MOST_PHONES
from tests.phonetics.reference import SlowSimilarity, random_crf, said

# Few phones, so that ties, shared prefixes and equal pronunciations are common.
pronunciations = st.lists(st.sampled_from(["AH", "IY", "S", "T"]), max_size=5).map(tuple)
word_lists = st.lists(st.lists(pronunciations, min_size=1, max_size=3).map(tuple), max_size=8)
MODELS = {
    "default": PhoneCrf.default,
    "articulatory": PhoneCrf.articulatory,
    # Noise prefers strangers to the word itself, which the formula alone does not survive.
    "noise": lambda: random_crf(0),
}


def rankings(*arguments):
    indices, values = nearest(*arguments)
    return [list(zip(*row, strict=True)) for row in zip(indices, values, strict=True)]


def dictionary_words(count, seed):
    return [
        dictionary.look_up(w) for w in random.Random(seed).sample(dictionary.all_words(), count)
    ]


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=40)
@given(word_lists, word_lists, st.integers(1, 3))
def test_equals_the_slow_reference(model, words, entries, n):
    crf = MODELS[model]()
    slow = SlowSimilarity(crf)
    assert rankings(crf, words, entries, n) == [slow.nearest(word, entries, n) for word in words]


def test_equals_the_slow_reference_on_real_words():
    crf, words, entries = PhoneCrf.default(), dictionary_words(10, 1), dictionary_words(300, 2)
    slow = SlowSimilarity(crf)
    assert rankings(crf, words, entries, 2) == [slow.nearest(word, entries, 2) for word in words]


def test_bounds_lose_nothing_across_many_batches(monkeypatch):
    crf, words, entries = PhoneCrf.default(), dictionary_words(800, 3), dictionary_words(1000, 4)
    # A ranking with room for every entry never rules one out.
    whole = nearest(crf, words, entries, len(entries))
    monkeypatch.setattr("gramtune.phonetics.nearest._WORD_GROUPS_AT_ONCE", 4)
    monkeypatch.setattr("gramtune.phonetics.nearest._ENTRY_GROUPS_AT_ONCE", 3)
    for best, ranking in zip(nearest(crf, words, entries, 2), whole, strict=True):
        assert np.array_equal(best, ranking[:, :2])


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=60)
@given(pronunciations, pronunciations)
def test_is_symmetric_in_range_and_one_only_for_equals(model, x, y):
    crf = MODELS[model]()
    there, back = (nearest(crf, [(a,)], [(b,)], 1)[1].item() for a, b in [(x, y), (y, x)])
    assert there == back
    assert 0 <= there <= 1
    assert (there == 1) == (x == y)


def test_very_long_words_are_compared_by_their_beginnings():
    start = said("AH T") * MOST_PHONES
    words = [(start,)]
    entries = [(said("S"),), ((*start, "S"),), (start,)]
    indices, values = nearest(PhoneCrf.default(), words, entries, 3)
    assert indices.tolist() == [[2, 1, 0]]
    assert values[0, 0] == 1 > values[0, 1] > 0.99
    assert values[0, 2] == 0


def test_an_extreme_model_does_not_overflow():
    plain = PhoneCrf.articulatory()
    crf = PhoneCrf(plain.emissions * 20, plain.transitions)
    word = ("AH",) * MOST_PHONES
    entries = [
        (("AH",) * kept + ("S",) * (MOST_PHONES - kept),) for kept in range(MOST_PHONES, 0, -5)
    ]
    indices, values = nearest(crf, [(word,)], entries, len(entries))
    assert indices[0].tolist() == list(range(len(entries)))
    assert np.all(np.diff(values[0, :4]) < 0)
