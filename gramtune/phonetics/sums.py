"""The best sum of gains for one true pronunciation, against a whole group of decoded ones.

Here `gains` is one group's: [true phone, slot, lane]. After j true phones an alignment is at some
decoded position i. A true phone is inserted in gap i, or takes the place of decoded phone i.
"""

import numpy as np
from numba.extending import register_jitable

from gramtune.phonetics.lanes import LANES, Lanes, load, maximum, repeated, store
from gramtune.phonetics.profiles import ANY_PHONE, Gains, Phones

# An alignment strays at most this many phones further than the two lengths force it to. One
# that strayed more would score little, and leaving those out saves a third of the time.
MOST_DRIFT = 2
# Below any sum of gains, yet with room for one more.
_UNREACHABLE = -32000


@register_jitable
def new_table(true_length: int, decoded_length: int) -> Gains:
    """[j, i + 1, lane]: the best sum for j true phones against i decoded ones.

    The unreachable column at i = −1 lets the first cell of a row be filled like the others.
    """
    table = np.full((true_length + 1, decoded_length + 2, LANES), _UNREACHABLE, np.int16)
    for i in range(_band(0, true_length, decoded_length)[1]):
        store(table, (0, i + 1), repeated(np.int16(0)))
    return table


@register_jitable(forceinline=True)
def align(gains: Gains, true: Phones, table: Gains, done: int) -> Lanes:
    """The best sum itself. `table` still has the rows for the first `done` phones."""
    length = gains.shape[1] // 2
    for j in range(done, len(true)):
        phone, (start, stop) = true[j], _band(j + 1, len(true), length)
        diagonal, best = load(table, (j, start)), repeated(np.int16(_UNREACHABLE))
        for i in range(start, stop):
            above = load(table, (j, i + 1))
            substitution = diagonal + load(gains, (phone, length + i))
            insertion = above + load(gains, (phone, i))
            diagonal, best = above, maximum(best, maximum(substitution, insertion))
            store(table, (j + 1, i + 1), best)
    return load(table, (len(true), length + 1))


@register_jitable
def most_for_length(gains: Gains, true_length: int) -> Lanes:
    """No less than the best sum: as if each true phone were the one that suits its slot best."""
    table = new_table(true_length, gains.shape[1] // 2)
    return align(gains, np.full(true_length, ANY_PHONE, np.uint8), table, 0)


@register_jitable(forceinline=True)
def ceiling(reach: Gains, true: Phones) -> Lanes:
    """No less than the best sum: as if each true phone could have the best slot in its reach."""
    total = repeated(np.int16(0))
    for j in range(len(true)):
        total = total + load(reach, (j, true[j]))
    return total


@register_jitable
def fill_reach(gains: Gains, reach: Gains) -> None:
    """[j, true phone, lane]: the most that the phone can gain in place j of `len(reach)`."""
    length = gains.shape[1] // 2
    for phone in range(ANY_PHONE):
        for j in range(len(reach)):
            start, stop = _band(j + 1, len(reach), length)
            best = load(gains, (phone, start))
            for i in range(max(start, 1), stop):
                substitution, insertion = load(gains, (phone, length + i)), load(gains, (phone, i))
                best = maximum(best, maximum(substitution, insertion))
            store(reach, (j, phone), best)


@register_jitable(forceinline=True)
def _band(j: int, true_length: int, decoded_length: int) -> tuple[int, int]:
    """The range of i that an alignment may be at after j true phones."""
    surplus = decoded_length - true_length
    first, last = j + min(surplus, 0) - MOST_DRIFT, j + max(surplus, 0) + MOST_DRIFT
    return max(first, 0), min(last, decoded_length) + 1
