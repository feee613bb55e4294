"""What the CRF's score M(X, Y) needs to know of each pronunciation, worked out once.

M is the score of Y's best alignment with X, counted from the mean score of a random string as
long as X. As in the paper it is high for Y = X and falls gradually, to little for strangers.

A *gain* is what a slot of X scores with a true phone, over what it scores with NOTHING. A
deletion then adds nothing, and transitions are the same in every alignment, so

    M(X, Y) = decoded_base[X] + true_base[Y] + the best sum of X's gains for Y's phones

Scores are whole numbers of steps: sums are exact in any order, and sixteen gains fit a register.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gramtune.phonetics.crf import GAP, NOTHING, PHONE, PhoneCrf, slot_features
from gramtune.phonetics.phones import PHONE_INDEX, Pronunciation

Gains = NDArray[np.int16]
Scores = NDArray[np.float32]

STEPS_PER_NAT = 32
# With these two limits no sum of gains leaves 16 bits.
MOST_PHONES = 60
_LARGEST_GAIN = 511
# M(X, X) divides, so all of X's scores are lifted if a model gives it less than this.
_LEAST_OWN_SCORE = 2 * STEPS_PER_NAT


class Profiles(NamedTuple):
    """Pronunciations of one length, sorted so that neighbours share a prefix."""

    phones: NDArray[np.uint8]  # [pronunciation, position]
    owner: NDArray[np.int64]  # the index of its word
    identity: NDArray[np.int64]  # the same for equal pronunciations
    decoded_base: Scores
    true_base: Scores
    own_score: Scores  # M(X, X), phone for phone
    length_ceiling: Gains  # [m, pronunciation]: no m phones gain more
    phone_ceiling: Gains  # [pronunciation, true phone]: it gains no more in any slot


class Profiler:
    """Profiles any words of `vocabulary`, so that they can be compared with each other."""

    def __init__(self, crf: PhoneCrf, vocabulary: Iterable[tuple[Pronunciation, ...]]) -> None:
        self._emissions = _in_steps(crf.emissions).reshape(-1, NOTHING + 1)
        self._transitions = _in_steps(crf.transitions)
        pronunciations = itertools.chain.from_iterable(vocabulary)
        self._identities = {phones: index for index, phones in enumerate(pronunciations)}
        self._longest = min(max(map(len, self._identities), default=0), MOST_PHONES)

    def batches(
        self, words: Sequence[tuple[Pronunciation, ...]], size: int
    ) -> Iterator[tuple[Profiles, Gains]]:
        """Up to `size` profiles at a time, with their gains [pronunciation, slot, true phone].

        The slots are the gaps, and then the phones.
        """
        rows = [
            (_encoded(phones), owner, self._identities[phones])
            for owner, pronunciations in enumerate(words)
            for phones in pronunciations
        ]
        rows.sort(key=lambda row: (len(row[0]), row[0]))
        for _, same_length in itertools.groupby(rows, key=lambda row: len(row[0])):
            while batch := list(itertools.islice(same_length, size)):
                codes, owners, identities = zip(*batch, strict=True)
                phones = np.frombuffer(bytearray().join(codes), np.uint8).reshape(len(batch), -1)
                yield self._profile(phones, np.array(owners), np.array(identities))

    def _profile(
        self, phones: NDArray[np.uint8], owner: NDArray[np.int64], identity: NDArray[np.int64]
    ) -> tuple[Profiles, Gains]:
        features = np.moveaxis(slot_features(phones), -1, 0)
        scores = self._emissions.take(features, axis=0).sum(axis=0, dtype=np.int16)
        gains = (scores[..., :NOTHING] - scores[..., NOTHING:]).clip(-_LARGEST_GAIN, _LARGEST_GAIN)
        in_gaps, in_phones = gains[:, GAP::2], gains[:, PHONE::2]

        previous = np.pad(phones, ((0, 0), (1, 0)), constant_values=NOTHING)[:, :-1]
        true_base = self._transitions[previous, phones].sum(axis=1, dtype=np.float32)
        own_gain = np.take_along_axis(in_phones, phones[..., None], 2).sum((1, 2), np.float32)
        chance = in_phones.sum(axis=(1, 2)) / NOTHING + phones.shape[1] * self._transitions.mean()
        own_score = own_gain + true_base - np.rint(chance).astype(np.float32)
        own_score = np.maximum(own_score, _LEAST_OWN_SCORE)

        profiles = Profiles(
            phones,
            owner,
            identity,
            decoded_base=own_score - own_gain - true_base,
            true_base=true_base,
            own_score=own_score,
            length_ceiling=_length_ceilings(in_gaps, in_phones, self._longest),
            phone_ceiling=gains.max(axis=1),
        )
        return profiles, np.concatenate([in_gaps, in_phones], axis=1)


def _encoded(phones: Pronunciation) -> bytes:
    return bytes(map(PHONE_INDEX.__getitem__, phones[:MOST_PHONES]))


def _in_steps(weights: NDArray[np.float32]) -> Gains:
    return np.asarray(np.rint(weights * STEPS_PER_NAT), np.int16)


def _length_ceilings(in_gaps: Gains, in_phones: Gains, longest: int) -> Gains:
    """The best sum for 0 to `longest` phones, if each is the one that suits its slot best."""
    insertions, substitutions = in_gaps.max(axis=2).T, in_phones.max(axis=2).T
    row = np.zeros(insertions.shape, np.int16)
    ceilings = [row[-1]]
    for _ in range(longest):
        above, row = row, row + insertions
        row[1:] = np.maximum(row[1:], above[:-1] + substitutions)
        row = np.maximum.accumulate(row)
        ceilings.append(row[-1])
    return np.array(ceilings)
