"""The inner loop of the top-N search: a batch of words against a batch of entries.

A(X, Y) = ½[M(X, Y)/M(X, X) + M(Y, X)/M(Y, Y)] needs two alignments, and most pairs get fewer:

1. With ceilings in place of both, a word passes over a batch in which nothing can rank.
2. Otherwise it is aligned with all the batch's entries side by side, which gives one half.
3. The other half is aligned only for the few entries that can still rank.

Ceilings are true upper bounds, so the result is that of aligning everything.
"""

import numba
import numpy as np
from numpy.typing import NDArray

from gramtune.phonetics.crf import GAP, PHONE
from gramtune.phonetics.profiles import STEPS_PER_NAT, Gains, Profiles

# M(X, Y) is held this far below M(X, X), so that only equal pronunciations reach 1.
LEAST_LOSS = STEPS_PER_NAT
# Bounds are single precision, for speed. This is far more than their rounding error.
_SLACK = 1e-3


@numba.njit(cache=True, error_model="numpy")
def scan(
    words: Profiles,
    word_gains: Gains,  # [word, slot, true phone]
    entries: Profiles,
    entry_gains: Gains,  # [true phone, slot, entry]
    indices: NDArray[np.int64],
    similarities: NDArray[np.float64],
) -> None:
    """Enter into each word's ranking those entries that belong there."""
    count, length = words.phones.shape
    lanes, entry_length = entries.phones.shape
    table = np.zeros((length + 1, entry_length + 1, lanes), np.int16)
    backward, bounds = np.zeros(lanes, np.int16), np.zeros(lanes, np.float32)
    row = np.zeros(length + 1, np.int64)
    filled = -1  # the word whose alignments the table holds
    for x in range(count):
        word = words.owner[x]
        needed = np.float32(similarities[word, -1] - _SLACK)
        if not _any_can_rank(words, x, entries, entries.ceiling[length], needed, bounds):
            continue
        shared = 0
        while (
            filled >= 0
            and shared < length
            and words.phones[x, shared] == words.phones[filled, shared]
        ):
            shared += 1
        for j in range(shared, length):
            _align_next_phone(entry_gains[words.phones[x, j]], table[j], table[j + 1], backward)
        filled = x
        if not _any_can_rank(words, x, entries, backward, needed, bounds):
            continue
        for y in range(lanes):
            if bounds[y] >= needed:
                forward = 0
                for j in range(entry_length):
                    forward += words.phone_ceiling[x, entries.phones[y, j]]
                if _similarity(words, x, entries, y, forward, backward[y]) < needed:
                    continue
                forward = _align_one(word_gains[x], entries.phones[y], row)
                value = _similarity(words, x, entries, y, forward, backward[y])
                _rank(indices[word], similarities[word], entries.owner[y], value)
                needed = np.float32(similarities[word, -1] - _SLACK)


@numba.njit(inline="always")
def _any_can_rank(
    words: Profiles,
    x: int,
    entries: Profiles,
    backward: Gains,
    needed: np.float32,
    bounds: NDArray[np.float32],
) -> bool:
    """Bound A for each entry, given at most how much it gains from the word's phones."""
    half, zero = np.float32(0.5), np.float32(0)
    forward = np.float32(words.ceiling[entries.phones.shape[1], x] + words.decoded_base[x])
    true_base, scale = np.float32(words.true_base[x]), half / np.float32(words.own_score[x])
    found = False
    for y in range(len(bounds)):
        m_xy = forward + np.float32(entries.true_base[y])
        m_yx = np.float32(backward[y]) + np.float32(entries.decoded_base[y]) + true_base
        bound = min(m_xy * scale, half) + min(half * m_yx / np.float32(entries.own_score[y]), half)
        bounds[y] = max(bound, zero)
        found |= bounds[y] >= needed
    return found


@numba.njit
def _align_next_phone(gain: Gains, above: Gains, row: Gains, best: Gains) -> None:
    """One more row of every entry's alignment table. `best` is left holding its last cell."""
    for y in range(len(best)):
        row[0, y] = best[y] = above[0, y] + gain[GAP, y]
    for i in range(len(row) - 1):
        for y in range(len(best)):
            substitution = np.int16(above[i, y] + gain[2 * i + PHONE, y])
            insertion = np.int16(above[i + 1, y] + gain[2 * (i + 1) + GAP, y])
            # A deletion is row[i, y], but reading that would keep the loop from being vectorized.
            row[i + 1, y] = best[y] = max(substitution, insertion, best[y])


@numba.njit
def _align_one(gains: Gains, true: NDArray[np.uint8], row: NDArray[np.int64]) -> int:
    """The same for one pair, in one row of scratch space."""
    length = len(gains) // 2
    for i in range(length + 1):
        row[i] = 0
    for phone in true:
        diagonal = row[0]
        row[0] = best = diagonal + gains[GAP, phone]
        for i in range(length):
            substitution = diagonal + gains[2 * i + PHONE, phone]
            diagonal = row[i + 1]
            row[i + 1] = best = max(substitution, diagonal + gains[2 * (i + 1) + GAP, phone], best)
    return int(row[length])


@numba.njit(inline="always")
def _similarity(
    words: Profiles, x: int, entries: Profiles, y: int, forward: int, backward: int
) -> float:
    if words.identity[x] == entries.identity[y]:
        return 1.0
    m_xx, m_yy = int(words.own_score[x]), int(entries.own_score[y])
    m_xy = min(forward + words.decoded_base[x] + entries.true_base[y], m_xx - LEAST_LOSS)
    m_yx = min(backward + entries.decoded_base[y] + words.true_base[x], m_yy - LEAST_LOSS)
    # One division of whole numbers: equal fractions tie, and A is symmetric to the last bit.
    return float(max(m_xy * m_yy + m_yx * m_xx, 0) / (2 * m_xx * m_yy))


@numba.njit
def _rank(
    indices: NDArray[np.int64], values: NDArray[np.float64], index: int, value: float
) -> None:
    """Put an entry in its place. It ousts the last, or itself under another pronunciation."""
    place = 0
    while place < len(indices) - 1 and indices[place] != index:
        place += 1
    if (value, -index) < (values[place], -indices[place]):
        return
    while place > 0 and (value, -index) > (values[place - 1], -indices[place - 1]):
        indices[place], values[place] = indices[place - 1], values[place - 1]
        place -= 1
    indices[place], values[place] = index, value
