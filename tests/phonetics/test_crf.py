import itertools
import math

import numpy as np
import pycrfsuite
import pytest

from gramtune.phonetics.crf import (
    EMISSIONS_SHAPE,
    GAP,
    NOTHING,
    PHONE,
    REACH,
    TRANSITIONS_SHAPE,
    PhoneCrf,
)
from gramtune.phonetics.crf_likelihood import Chains
from gramtune.phonetics.phones import PHONE_INDEX
from tests.phonetics.reference import random_crf, said, slot_scores


def log_probability(crf, decoded, true):
    return -Chains.from_pairs({(decoded, true): 1.0}).loss(crf)[0]


def test_survives_a_round_trip():
    crf = random_crf(0)
    copy = PhoneCrf.from_bytes(crf.to_bytes())
    assert np.array_equal(copy.emissions, crf.emissions)
    assert np.array_equal(copy.transitions, crf.transitions)
    assert copy.to_bytes() == crf.to_bytes()


@pytest.mark.parametrize(
    ("true", "labels"),
    [("D", [None, "D", None]), ("", [None, None, None]), ("S T AA", ["S", "T", "AA"])],
)
def test_likelihood_equals_a_sum_over_every_labelling(true, labels):
    crf = random_crf(1)
    slots = slot_scores(crf, ("T",))

    def score(labelling):
        phones = [NOTHING, *(label for label in labelling if label != NOTHING)]
        moves = sum(float(crf.transitions[pair]) for pair in itertools.pairwise(phones))
        return moves + sum(slot[label] for slot, label in zip(slots, labelling, strict=True))

    total = sum(math.exp(score(way)) for way in itertools.product(range(NOTHING + 1), repeat=3))
    expected = score([PHONE_INDEX.get(label, NOTHING) for label in labels]) - math.log(total)
    assert log_probability(crf, ("T",), said(true)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_gradient_equals_the_slope(seed):
    chains = Chains.from_pairs(
        {
            (said("S K EH JH UW L"), said("S K EH JH UW L IH NG")): 0.5,
            (said("N OW Z"), said("G OW")): 2.0,
            (said("T AA P"), said("S T AA P")): 1.0,
        }
    )
    crf, direction = random_crf(2), random_crf(10 + seed)

    def loss_at(step):
        emissions = crf.emissions + step * direction.emissions
        return chains.loss(PhoneCrf(emissions, crf.transitions + step * direction.transitions))[0]

    _, gradient = chains.loss(crf)
    slope = np.vdot(gradient.emissions, direction.emissions)
    slope += np.vdot(gradient.transitions, direction.transitions)
    assert slope == pytest.approx((loss_at(0.01) - loss_at(-0.01)) / 0.02, abs=0.01)


def test_probabilities_equal_crfsuites_without_insertions_and_deletions(tmp_path):
    pairs = [
        (said(decoded), said(true))
        for decoded, true in [
            ("N OW", "G OW"),
            ("S T AA P", "S T AA P"),
            ("S T EH P", "S T AA P"),
            ("IH N S T R AH K T", "AH N S T R AH P T"),
        ]
    ]

    def attributes(decoded):
        padded = [NOTHING] * REACH + [PHONE_INDEX[phone] for phone in decoded] + [NOTHING] * REACH
        return [[f"{at} {padded[i + at]}" for at in range(7)] for i in range(len(decoded))]

    trainer = pycrfsuite.Trainer(params={"c2": 0.1}, verbose=False)
    for decoded, true in pairs:
        trainer.append(attributes(decoded), true)
    trainer.train(str(tmp_path / "model"))
    tagger = pycrfsuite.Tagger()
    tagger.open(str(tmp_path / "model"))

    # Its weights in our model, with all but ruled out the labels that it does not have.
    emissions, transitions = np.zeros(EMISSIONS_SHAPE, "f"), np.zeros(TRANSITIONS_SHAPE, "f")
    emissions[GAP, REACH, :, :NOTHING] = emissions[PHONE, REACH] = -40
    emissions[PHONE, REACH, :, [PHONE_INDEX[label] for label in tagger.labels()]] = 0
    for (attribute, label), weight in tagger.info().state_features.items():
        emissions[PHONE, *map(int, attribute.split()), PHONE_INDEX[label]] = weight
    for (previous, label), weight in tagger.info().transitions.items():
        transitions[PHONE_INDEX[previous], PHONE_INDEX[label]] = weight

    for decoded, true in pairs:
        tagger.set(attributes(decoded))
        ours = log_probability(PhoneCrf(emissions, transitions), decoded, true)
        assert ours == pytest.approx(math.log(tagger.probability(true)), abs=1e-4)
