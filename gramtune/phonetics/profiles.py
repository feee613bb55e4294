"""What the CRF's score M(X, Y) needs to know of each pronunciation, worked out once.

M is the score of Y's best alignment with X, counted from the mean score of a random string as
long as X. As in the paper it is high for Y = X and falls gradually, to about 0 for strangers.

A *gain* is what a slot of X scores with a true phone, over what it scores with NOTHING. A
deletion then adds nothing, and transitions are the same in every alignment, so

    M(X, Y) = decoded_base[X] + true_base[Y] + the best sum of X's gains for Y's phones

Scores are whole numbers of steps: sums are exact in any order, and sixteen fit a register.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gramtune.phonetics.crf import GAP, NOTHING, PHONE, PhoneCrf, slot_features
from gramtune.phonetics.phones import PHONE_INDEX, Pronunciation

Gains = NDArray[np.int16]
Scores = NDArray[np.int32]

STEPS_PER_NAT = 32
# With these two limits no sum of gains leaves 16 bits.
MOST_PHONES = 60
LARGEST_GAIN = 511
# M(X, X) divides, so it is raised to this if a model gives less.
LEAST_OWN_SCORE = 2 * STEPS_PER_NAT


class Profiles(NamedTuple):
    """Pronunciations of one length, sorted so that neighbours share a prefix."""

    phones: NDArray[np.uint8]  # [pronunciation, position]
    owner: NDArray[np.int32]  # the index of its word
    identity: NDArray[np.int32]  # the same for equal pronunciations
    decoded_base: Scores
    true_base: Scores
    own_score: Scores  # M(X, X)
    ceiling: Gains  # [m, pronunciation]: no m phones gain more
    phone_ceiling: Gains  # [pronunciation, true phone]: it gains no more in any slot


class Profiler:
    """Profiles words that are among `vocabulary`, to be compared with any others in it."""

    def __init__(self, crf: PhoneCrf, vocabulary: Iterable[tuple[Pronunciation, ...]]) -> None:
        self._emissions = _in_steps(crf.emissions).reshape(-1, NOTHING + 1)
        self._transitions = _in_steps(crf.transitions)
        pronunciations = itertools.chain.from_iterable(vocabulary)
        self._identities = {phones: index for index, phones in enumerate(pronunciations)}
        self._longest = min(max(map(len, self._identities), default=0), MOST_PHONES)

    def batches(
        self, words: Sequence[tuple[Pronunciation, ...]], size: int
    ) -> Iterator[tuple[Profiles, Gains]]:
        """Up to `size` profiles at a time, with their gains [pronunciation, slot, true phone]."""
        rows = [
            (
                bytes(map(PHONE_INDEX.__getitem__, phones[:MOST_PHONES])),
                owner,
                self._identities[phones],
            )
            for owner, pronunciations in enumerate(words)
            for phones in pronunciations
        ]
        rows.sort(key=lambda row: (len(row[0]), row[0]))
        for length, same_length in itertools.groupby(rows, key=lambda row: len(row[0])):
            while batch := list(itertools.islice(same_length, size)):
                codes, owners, identities = zip(*batch, strict=True)
                phones = np.frombuffer(bytearray().join(codes), np.uint8).reshape(
                    len(batch), length
                )
                yield self._profile(
                    phones, np.array(owners, np.int32), np.array(identities, np.int32)
                )

    def _profile(
        self, phones: NDArray[np.uint8], owner: NDArray[np.int32], identity: NDArray[np.int32]
    ) -> tuple[Profiles, Gains]:
        count, length = phones.shape
        scores = (
            self._emissions.take(slot_features(phones).T, axis=0)
            .sum(axis=0, dtype=np.int16)
            .swapaxes(0, 1)
        )
        gains = np.clip(
            scores[..., :NOTHING] - scores[..., NOTHING:], -LARGEST_GAIN, LARGEST_GAIN, order="C"
        )

        previous = np.pad(phones, ((0, 0), (1, 0)), constant_values=NOTHING)[:, :-1]
        true_base = self._transitions[previous, phones].sum(axis=1, dtype=np.int32)
        chance = gains[:, PHONE::2].sum(axis=(1, 2)) / NOTHING + length * self._transitions.mean()
        own_gain = _best_sums(gains[np.arange(count), :, phones.T])[-1]
        own_score = np.maximum(
            own_gain + true_base - np.rint(chance).astype(np.int32), LEAST_OWN_SCORE
        )
        decoded_base = own_score - own_gain - true_base
        ceiling = _best_sums(np.broadcast_to(gains.max(axis=2), (self._longest, *gains.shape[:2])))
        return Profiles(
            phones, owner, identity, decoded_base, true_base, own_score, ceiling, gains.max(axis=1)
        ), gains


def _in_steps(weights: NDArray[np.float32]) -> Gains:
    return np.asarray(np.rint(weights * STEPS_PER_NAT), np.int16)


def _best_sums(gains: Gains) -> Gains:
    """From gains [true position, pronunciation, slot], the best sum for each true prefix."""
    length, count, slots = gains.shape
    sums = np.zeros((length + 1, count), np.int16)
    row = np.zeros((slots // 2 + 1, count), np.int16)
    for position, gain in enumerate(gains.swapaxes(1, 2), 1):
        substitutions = row[:-1] + gain[PHONE::2]
        row += gain[GAP::2]
        np.maximum(row[1:], substitutions, out=row[1:])
        np.maximum.accumulate(row, out=row)
        sums[position] = row[-1]
    return sums
