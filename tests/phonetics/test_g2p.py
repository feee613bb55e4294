import itertools

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from gramtune.phonetics import dictionary
from gramtune.phonetics.g2p import LETTERS, NO_PHONE, STEPS_PER_NAT, G2p
from gramtune.phonetics.g2p_training import train_g2p
from gramtune.phonetics.phones import PHONES


@pytest.fixture(scope="module")
def model():
    entries = {word: dictionary.look_up(word) for word in dictionary.all_words()[::20]}
    return G2p.from_bytes(train_g2p(entries, order=4).to_bytes())


@pytest.fixture(scope="module")
def ngrams(model):
    """The trie as {graphones: node}."""
    names = [()]
    for node, count in enumerate(model.children.tolist()):
        names += [(*names[node], g) for g in model.graphone[len(names) :][:count].tolist()]
    return {name: node for node, name in enumerate(names)}


def cost(model, ngrams, ngram):
    if ngram in ngrams:
        return int(model.cost[ngrams[ngram]])
    backoff = int(model.backoff[ngrams[ngram[:-1]]]) if ngram[:-1] in ngrams else 0
    return backoff + cost(model, ngrams, ngram[1:])


def test_probabilities_sum_to_one_after_any_history(model, ngrams):
    for history in list(ngrams)[::997]:
        costs = np.array([cost(model, ngrams, (*history, g)) for g in range(len(model.graphones))])
        assert np.exp(-costs / STEPS_PER_NAT).sum() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("word", ["ox", "zib", "kwa", "ugh", "phy", "t's"])
def test_the_search_finds_the_cheapest_reading(model, ngrams, word):
    def total(path):
        marked = (0, *reversed(path), 0)
        return sum(cost(model, ngrams, marked[: end + 1]) for end in range(1, len(marked)))

    choices = [np.flatnonzero(model.graphones[:, 0] == LETTERS.index(c)).tolist() for c in word]
    phones = model.graphones[list(min(itertools.product(*choices), key=total)), 1:].ravel()
    assert model.guess(word) == tuple(PHONES[phone] for phone in phones if phone != NO_PHONE)


def test_even_a_small_model_reads_unseen_words(model):
    unseen = {word: dictionary.look_up(word)[0] for word in dictionary.all_words()[10::400]}
    errors = sum(Levenshtein.distance(model.guess(word), true) for word, true in unseen.items())
    assert errors / sum(map(len, unseen.values())) < 0.16


def test_the_shipped_model_has_learned_the_dictionary():
    words = dictionary.all_words()[::200]
    assert np.mean([G2p.default().guess(word) in dictionary.look_up(word) for word in words]) > 0.9
