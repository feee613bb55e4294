"""What the CRF's score M(X, Y) needs to know of each pronunciation, worked out once.

M is the score of Y's best alignment with X, counted from the mean score of a random string as
long as X. As in the paper it is high for Y = X and falls gradually, to little for strangers.

A *gain* is what a slot of X scores with a true phone, over what it scores with NOTHING. A
deletion then adds nothing, and transitions are the same in every alignment, so

    M(X, Y) = decoded_base[X] + true_base[Y] + the best sum of X's gains for Y's phones

Scores are whole numbers of steps: sums are exact in any order, and sixteen gains fit one register.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from gramtune.phonetics.crf import NOTHING, PhoneCrf, slot_features
from gramtune.phonetics.lanes import LANES, load, maximum, minimum, repeated, store
from gramtune.phonetics.phones import PHONE_INDEX, Pronunciation

Phones = NDArray[np.uint8]
Gains = NDArray[np.int16]
Scores = NDArray[np.float32]

STEPS_PER_NAT = 32
# With these two limits no sum of gains leaves 16 bits.
MOST_PHONES = 60
_LARGEST_GAIN = 511
# M(X, X) divides, so all of X's scores are lifted if a model gives it less than this.
_LEAST_OWN_SCORE = 2 * STEPS_PER_NAT

ANY_PHONE = NOTHING
"""As a true phone, whichever suits a slot best."""


class Profiles(NamedTuple):
    """Pronunciations of one length, sorted, in groups of LANES. Copies fill the last group."""

    phones: Phones  # [group, lane, position]
    gains: Gains  # [group, true phone, slot, lane]; the slots are the gaps, and then the phones
    owner: NDArray[np.int64]  # [group, lane], like the rest: the index of its word
    identity: NDArray[np.int64]  # the same for equal pronunciations
    decoded_base: Scores
    true_base: Scores
    own_score: Scores  # M(X, X), phone for phone
    scale: Scores  # 1 / M(X, X)

    def around(self, group: int, radius: int) -> "Profiles":
        columns: list[Any] = [column[max(group - radius, 0) : group + radius] for column in self]
        return Profiles(*columns)


class Profiler:
    """Profiles that come from the same one can be compared."""

    def __init__(self, crf: PhoneCrf) -> None:
        scores = _in_steps(crf.emissions).reshape(-1, NOTHING + 1)
        gains = scores[:, :NOTHING] - scores[:, NOTHING:]
        # [feature, true phone // LANES, true phone % LANES]
        self._feature_gains = np.pad(gains, ((0, 0), (0, -NOTHING % LANES))).reshape(
            len(gains), -1, LANES
        )
        self._transitions = _in_steps(crf.transitions)
        self._identities: dict[bytes, int] = {}

    def batches(self, words: Sequence[tuple[Pronunciation, ...]], size: int) -> Iterator[Profiles]:
        """Up to `size` groups at a time."""
        by_length = defaultdict(list)
        for owner, pronunciations in enumerate(words):
            for pronunciation in pronunciations:
                code = bytes(map(PHONE_INDEX.__getitem__, pronunciation))
                identity = self._identities.setdefault(code, len(self._identities))
                code = code[:MOST_PHONES]
                by_length[len(code)].append((code, owner, identity))
        for rows in by_length.values():
            codes, *numbers = zip(*sorted(rows), strict=True)
            phones = np.frombuffer(b"".join(codes), np.uint8).reshape(len(rows), -1)
            padded = np.pad(np.arange(len(rows)), (0, -len(rows) % LANES), "edge")
            owners, identities = np.array(numbers)
            for start in range(0, len(padded), size * LANES):
                groups = padded[start : start + size * LANES].reshape(-1, LANES)
                yield self._profile(phones[groups], owners[groups], identities[groups])

    def _profile(
        self, phones: Phones, owner: NDArray[np.int64], identity: NDArray[np.int64]
    ) -> Profiles:
        length = phones.shape[-1]
        # NumPy, unlike Numba, asks for huge pages.
        gains = np.empty((len(phones), ANY_PHONE + 1, 2 * length + 1, LANES), np.int16)
        _fill_gains(gains, self._feature_gains, slot_features(phones))
        in_phones = gains[:, :NOTHING, length + 1 :]

        previous = np.pad(phones, ((0, 0), (0, 0), (1, 0)), constant_values=NOTHING)[..., :-1]
        true_base = self._transitions[previous, phones].sum(axis=2, dtype=np.float32)
        own_gains = np.take_along_axis(in_phones, phones.swapaxes(1, 2)[:, None], 1)
        own_gain = own_gains.sum((1, 2), np.float32)
        chance = in_phones.sum(axis=1, dtype=np.int16).sum(axis=1) / NOTHING
        chance += length * self._transitions.mean()
        own_score = own_gain + true_base - np.rint(chance).astype(np.float32)
        own_score = np.maximum(own_score, _LEAST_OWN_SCORE)
        decoded_base = own_score - own_gain - true_base
        return Profiles(
            phones, gains, owner, identity, decoded_base, true_base, own_score, 1 / own_score
        )


def _in_steps(weights: NDArray[np.float32]) -> Gains:
    return np.asarray(np.rint(weights * STEPS_PER_NAT), np.int16)


@numba.njit(cache=True)
def _fill_gains(gains: Gains, feature_gains: Gains, features: NDArray[np.int64]) -> None:
    """From `slot_features`, in which gaps and phones alternate."""
    groups, _, slots, offsets = features.shape
    parts = feature_gains.shape[1]
    by_lane = np.empty((LANES, parts, LANES), np.int16)
    for group, slot in np.ndindex(groups, slots):
        for lane in range(LANES):
            for part in range(parts):
                total = repeated(np.int16(0))
                for offset in range(offsets):
                    total = total + load(feature_gains, (features[group, lane, slot, offset], part))
                store(by_lane, (lane, part), total)
        place, best = slot // 2 + slot % 2 * (slots // 2 + 1), repeated(np.int16(-_LARGEST_GAIN))
        for phone in range(NOTHING):
            for lane in range(LANES):
                gains[group, phone, place, lane] = by_lane[lane, phone // LANES, phone % LANES]
            gain = minimum(
                maximum(load(gains, (group, phone, place)), -_LARGEST_GAIN), _LARGEST_GAIN
            )
            store(gains, (group, phone, place), gain)
            best = maximum(best, gain)
        store(gains, (group, ANY_PHONE, place), best)
