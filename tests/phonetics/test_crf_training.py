import numpy as np
import pytest

from gramtune.phonetics import dictionary
from gramtune.phonetics.crf import PhoneCrf
from gramtune.phonetics.crf_training import train_crf
from gramtune.phonetics.similarity import similarity


def weighted(*triples):
    return {
        (dictionary.look_up(decoded)[0], dictionary.look_up(true)[0]): weight
        for decoded, true, weight in triples
    }


@pytest.fixture(scope="module")
def pairs():
    """A recognizer that often takes L for S."""
    misheard = [("sock", "lock"), ("seed", "lead"), ("sight", "light"), ("sip", "lip")]
    return weighted(
        *((decoded, true, 300) for pair in misheard for decoded, true in [pair, (pair[1],) * 2])
    )


@pytest.mark.parametrize("prior", [None, PhoneCrf.default()], ids=["articulatory", "default"])
def test_a_confusion_carries_over_to_other_words(pairs, prior):
    before, after = prior or PhoneCrf.articulatory(), train_crf(pairs, prior)

    def lead(crf):
        return similarity("sake", "lake", crf) - similarity("sake", "make", crf)

    assert lead(after) > lead(before) + 0.03


def test_a_few_words_said_often_leave_the_rest_as_it_was(pairs):
    crf = train_crf(pairs, PhoneCrf.default())
    for words in [("boston", "austin"), ("measure", "major"), ("thing", "think"), ("up", "off")]:
        assert similarity(*words, crf) == pytest.approx(similarity(*words), abs=0.1)


def test_the_model_does_not_depend_on_how_the_pairs_were_gathered(pairs):
    shuffled = {pair: pairs[pair] + 1e-11 for pair in reversed(pairs)}
    assert train_crf(shuffled, None).to_bytes() == train_crf(pairs, None).to_bytes()


@pytest.mark.parametrize("nothing", [{}, weighted(("no", "go", 0))])
def test_with_nothing_to_learn_the_prior_stays(nothing):
    assert train_crf(nothing, PhoneCrf.default()) is PhoneCrf.default()


def test_past_the_limit_the_lightest_pairs_are_left_out():
    heavy = weighted(("no", "go", 2))
    limited = train_crf(heavy | weighted(("off", "up", 1)), None, most_pairs=1)
    assert np.array_equal(limited.emissions, train_crf(heavy, None).emissions)
