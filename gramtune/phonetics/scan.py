"""The inner loop of the top-N search: a batch of words against a batch of entries.

A(X, Y) = ½[M(X, Y)/M(X, X) + M(Y, X)/M(Y, Y)] needs two alignments: *forward* with the word as the
decoded side, and *backward* with the entry. Most pairs get fewer:

1. With ceilings in place of both, a word passes over a batch in which nothing can rank.
2. Otherwise it is aligned backward with all the batch's entries side by side.
3. It is aligned forward only with the few that can still rank.

Ceilings are true upper bounds, so the result is that of aligning everything.
"""

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from gramtune.phonetics.profiles import STEPS_PER_NAT, Gains, Profiles, Scores

# An alignment strays at most this many phones further than the two lengths force it to. One
# that strayed more would score little, and leaving those out saves a third of the time.
MOST_DRIFT = 2
# Below any sum of gains, yet with room for one more.
_UNREACHABLE = -32000
# M(X, Y) is held this far below M(X, X), so that only equal pronunciations reach 1.
_LEAST_LOSS = STEPS_PER_NAT
# Bounds are single precision, for speed. This is far more than their rounding error.
_SLACK = 1e-3


@numba.njit(cache=True, error_model="numpy")
def scan(
    words: Profiles,
    word_gains: Gains,  # [word, true phone, slot]
    entries: Profiles,
    entry_gains: Gains,  # [true phone, slot × entry]
    indices: NDArray[np.int64],
    similarities: NDArray[np.float64],
) -> None:
    """Enter into each word's ranking those entries that belong there."""
    count, length = words.phones.shape
    lanes, entry_length = entries.phones.shape
    table, forward_table = _table(length, entry_length, lanes), _table(entry_length, length, 1)
    in_table = -1  # the word last aligned, whose rows serve for the prefix that the next shares
    backward, backward_ceiling = table[-1, -lanes:], entries.length_ceiling[length]
    bounds = np.zeros(lanes, np.float32)
    for x in range(count):
        word = words.owner[x]
        needed = np.float32(similarities[word, -1] - _SLACK)
        if not _any_can_rank(words, x, entries, backward_ceiling, needed, bounds):
            continue
        shared = _shared_prefix(words.phones, x, in_table)
        _align(entry_gains, words.phones[x], table, lanes, shared)
        in_table = x
        if not _any_can_rank(words, x, entries, backward, needed, bounds):
            continue
        for y in range(lanes):
            if bounds[y] < needed:
                continue
            forward_ceiling = 0
            for j in range(entry_length):
                forward_ceiling += words.phone_ceiling[x, entries.phones[y, j]]
            if _similarity(words, x, entries, y, forward_ceiling, backward[y]) >= needed:
                _align(word_gains[x], entries.phones[y], forward_table, 1, 0)
                value = _similarity(words, x, entries, y, forward_table[-1, -1], backward[y])
                _rank(indices[word], similarities[word], entries.owner[y], value)
                needed = np.float32(similarities[word, -1] - _SLACK)


@register_jitable(error_model="numpy", forceinline=True)
def _any_can_rank(
    words: Profiles, x: int, entries: Profiles, backward: Gains, needed: np.float32, bounds: Scores
) -> bool:
    """Fill `bounds` with the most that A can be for each entry, given its backward gain."""
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    forward = np.float32(words.length_ceiling[entries.phones.shape[1], x]) + words.decoded_base[x]
    true_base, scale = words.true_base[x], one / words.own_score[x]
    found = False
    for y in range(len(bounds)):
        m_xy = forward + entries.true_base[y]
        m_yx = np.float32(backward[y]) + entries.decoded_base[y] + true_base
        bound = max(half * (min(m_xy * scale, one) + min(m_yx / entries.own_score[y], one)), zero)
        bounds[y] = bound
        found |= bool(bound >= needed)
    return found


@register_jitable(error_model="numpy", forceinline=True)
def _shared_prefix(phones: NDArray[np.uint8], one: int, other: int) -> int:
    shared = 0
    while other >= 0 and shared < phones.shape[1] and phones[one, shared] == phones[other, shared]:
        shared += 1
    return shared


@register_jitable(error_model="numpy", forceinline=True)
def _table(true_length: int, decoded_length: int, lanes: int) -> Gains:
    """[j, (i + 1) × lane]: the best sum of gains for j true phones against i decoded ones.

    The unreachable column at i = −1 lets the first cell of a row be filled like the others.
    """
    table = np.full((true_length + 1, (decoded_length + 2) * lanes), _UNREACHABLE, np.int16)
    for cell in range(lanes, (_band(0, true_length, decoded_length)[1] + 1) * lanes):
        table[0, cell] = 0
    return table


@register_jitable(error_model="numpy", forceinline=True)
def _band(j: int, true_length: int, decoded_length: int) -> tuple[int, int]:
    """The range of i that an alignment may be at after j true phones."""
    surplus = decoded_length - true_length
    first, last = j + min(surplus, 0) - MOST_DRIFT, j + max(surplus, 0) + MOST_DRIFT
    return max(first, 0), min(last, decoded_length) + 1


@register_jitable(error_model="numpy", forceinline=True)
def _align(gains: Gains, true: NDArray[np.uint8], table: Gains, lanes: int, done: int) -> None:
    """Fill the table from row `done` on, for `lanes` decoded pronunciations side by side."""
    decoded_length = table.shape[1] // lanes - 2
    # Indices that could be negative would keep the inner loop from being vectorized.
    step, phone_slots = np.uint64(lanes), np.uint64(decoded_length * lanes)
    for j in range(done, len(true)):
        gain, above, row = gains[true[j]], table[j], table[j + 1]
        start, stop = _band(j + 1, len(true), decoded_length)
        for left in range(np.uint64(start * lanes), np.uint64(stop * lanes)):
            substitution = np.int16(above[left] + gain[left + phone_slots])
            insertion = np.int16(above[left + step] + gain[left])
            deletion = row[left]
            row[left + step] = max(substitution, insertion, deletion)


@register_jitable(error_model="numpy", forceinline=True)
def _similarity(
    words: Profiles, x: int, entries: Profiles, y: int, forward: int, backward: int
) -> float:
    if words.identity[x] == entries.identity[y]:
        return 1.0
    m_xx, m_yy = np.float64(words.own_score[x]), np.float64(entries.own_score[y])
    m_xy = np.float64(forward) + words.decoded_base[x] + entries.true_base[y]
    m_yx = np.float64(backward) + entries.decoded_base[y] + words.true_base[x]
    m_xy, m_yx = min(m_xy, m_xx - _LEAST_LOSS), min(m_yx, m_yy - _LEAST_LOSS)
    # One division of whole numbers: equal fractions tie, and A is symmetric to the last bit.
    return float(max(m_xy * m_yy + m_yx * m_xx, 0.0) / (2 * m_xx * m_yy))


@register_jitable(error_model="numpy", forceinline=True)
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
