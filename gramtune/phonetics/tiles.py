"""M(X, Y), the CRF's score for Y given X, for hundreds of X and hundreds of Y at once.

M is the score of the best alignment, counted from the mean score of a string of random phones
as long as X. As in the paper it is high for Y = X and falls gradually, to about 0 for strangers.

Scores are whole numbers of steps. Sums are then exact in any order, and sixteen fit a register.
"""

from dataclasses import dataclass
from typing import Self

import numba
import numpy as np
from numpy.typing import NDArray

from gramtune.phonetics.crf import GAP, NOTHING, PHONE, PhoneCrf, slot_features

STEPS_PER_NAT = 32
# With these two limits no sum leaves 16 bits.
MOST_PHONES = 60
LARGEST_GAIN = 511
# A multiple of the vector width, but no power of two: a column's cells would share a cache set.
TILE_SIZE = 448


@dataclass(frozen=True)
class Tile:
    """Pronunciations of one length, ready to be either side of M.

    M(X, Y) = decoded_base[X] + true_base[Y] + the best sum of X's gains for Y's phones.
    """

    phones: NDArray[np.int64]  # [pronunciation, position]; quickest if sorted
    gains: NDArray[np.int16]  # [true phone, slot, pronunciation]: its score over that of NOTHING
    decoded_base: NDArray[np.int32]
    true_base: NDArray[np.int32]  # transitions, which are the same for every alignment

    @classmethod
    def build(cls, crf: PhoneCrf, phones: NDArray[np.int64]) -> Self:
        emissions = _in_steps(crf.emissions).reshape(-1, NOTHING + 1)
        transitions = _in_steps(crf.transitions)
        scores = sum(emissions[rows] for rows in slot_features(phones).T)
        gains = np.clip(scores[..., :NOTHING] - scores[..., NOTHING:], -LARGEST_GAIN, LARGEST_GAIN)
        chance = gains[PHONE::2].sum(axis=(0, 2)) / NOTHING + phones.shape[1] * transitions.mean()
        previous = np.pad(phones, ((0, 0), (1, 0)), constant_values=NOTHING)[:, :-1]
        return cls(
            phones,
            np.ascontiguousarray(gains.transpose(2, 0, 1)),
            -np.rint(chance).astype(np.int32),
            transitions[previous, phones].sum(axis=1, dtype=np.int32),
        )

    def best_gains(self, true: Self) -> NDArray[np.int16]:
        """[true pronunciation, own pronunciation]"""
        return _best_gains(self.gains, true.phones)

    def own_scores(self) -> NDArray[np.int32]:
        """M(X, X)"""
        return self.decoded_base + self.true_base + self.best_gains(self).diagonal()


def _in_steps(weights: NDArray[np.float32]) -> NDArray[np.int16]:
    return np.asarray(np.rint(weights * STEPS_PER_NAT), np.int16)


@numba.njit(cache=True)
def _best_gains(gains: NDArray[np.int16], true: NDArray[np.int64]) -> NDArray[np.int16]:
    """The alignment table, filled for every decoded pronunciation side by side.

    table[j, i] is for j true phones against i decoded ones. Its rows depend on the true phones so
    far alone, so those of a prefix shared with the previous pronunciation are kept.
    """
    _, slots, lanes = gains.shape
    count, length = true.shape
    table = np.zeros((length + 1, slots // 2 + 1, lanes), np.int16)
    best = np.empty((count, lanes), np.int16)
    for y in range(count):
        shared = 0
        while y > 0 and shared < length and true[y, shared] == true[y - 1, shared]:
            shared += 1
        for j in range(shared, length):
            gain, above, row = gains[true[y, j]], table[j], table[j + 1]
            for x in range(lanes):
                row[0, x] = above[0, x] + gain[GAP, x]
            for i in range(slots // 2):
                for x in range(lanes):
                    substitution = np.int16(above[i, x] + gain[2 * i + PHONE, x])
                    insertion = np.int16(above[i + 1, x] + gain[2 * (i + 1) + GAP, x])
                    deletion = row[i, x]
                    row[i + 1, x] = max(substitution, insertion, deletion)
        for x in range(lanes):
            best[y, x] = table[length, slots // 2, x]
    return best
