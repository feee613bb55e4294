"""The inner loop of the top-N search: words of one length against entries of one length.

A(X, Y) = ½[M(X, Y)/M(X, X) + M(Y, X)/M(Y, Y)] needs two alignments: *forward* with the word as the
decoded side, and *backward* with the entry. The decoded side is always a whole group. A word is
word x of group g, and an entry is entry y of group h. Few pairs get to be aligned:

1. Ceilings give each word the highest forward ratio that it can have in each group of entries.
2. With those and backward ceilings, most words pass over most groups.
3. The rest are aligned backward with the group, and forward with the entries that can still rank.

Ceilings are true upper bounds, so the result is that of aligning everything.
"""

from typing import NamedTuple

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from gramtune.phonetics.lanes import (
    LANES,
    Lanes,
    as_floats,
    at_least,
    highest,
    in_lane,
    load,
    maximum,
    minimum,
    repeated,
    store,
    take_lane,
)
from gramtune.phonetics.profiles import ANY_PHONE, STEPS_PER_NAT, Gains, Phones, Profiles, Scores
from gramtune.phonetics.sums import align, ceiling, fill_reach, most_for_length, new_table

# M(X, Y) is held this far below M(X, X), so that only equal pronunciations reach 1.
_LEAST_LOSS = STEPS_PER_NAT
# Bounds are single precision, for speed. This is far more than their rounding error.
_SLACK = 2e-3

_Place = tuple[int, int]  # a group and a lane


class Rankings(NamedTuple):
    """[word, rank], the best first. −1 in both where there is no entry yet."""

    indices: NDArray[np.int64]
    similarities: NDArray[np.float64]


class _Bounds(NamedTuple):
    """On the words, against the entries in hand."""

    reach: Gains  # [g, j, true phone, x]
    most: Gains  # [g, x]: no phones gain more
    forward: Scores  # [h, g, x]: no entry of the group has a higher forward ratio
    needed: Scores  # [g, x]: a lower sum of the two ratios cannot rank


@numba.njit(cache=True, error_model="numpy")
def scan(words: Profiles, entries: Profiles, rankings: Rankings) -> None:
    """Enter into each word's ranking those entries that belong there."""
    bounds, top_base = _bounds(words, entries, rankings), words.true_base.max()
    for h in range(len(entries.phones)):
        hopefuls = _hopefuls(words, top_base, entries, h, bounds)
        _compare(words, hopefuls, entries, h, bounds, rankings)


@register_jitable(error_model="numpy")
def _bounds(words: Profiles, entries: Profiles, rankings: Rankings) -> _Bounds:
    groups, (entry_groups, _, length) = len(words.phones), entries.phones.shape
    bounds = _Bounds(
        np.empty((groups, length, ANY_PHONE, LANES), np.int16),
        np.empty((groups, LANES), np.int16),
        np.empty((entry_groups, groups, LANES), np.float32),
        np.empty((groups, LANES), np.float32),
    )
    for g in range(groups):
        reach, most = bounds.reach[g], most_for_length(words.gains[g], length)
        fill_reach(words.gains[g], reach)
        store(bounds.most, (g,), most)
        for h in range(entry_groups):
            best = repeated(np.float32(-np.inf))
            for y in range(LANES):
                sums = minimum(ceiling(reach, entries.phones[h, y]), most)
                best = maximum(best, as_floats(sums) + entries.true_base[h, y])
            store(bounds.forward, (h, g), _ratios(words, g, best, 0))
        for x in range(LANES):
            bounds.needed[g, x] = _needed(rankings.similarities[words.owner[g, x], -1])
    return bounds


@register_jitable(error_model="numpy")
def _hopefuls(
    words: Profiles, top_base: float, entries: Profiles, h: int, bounds: _Bounds
) -> NDArray[np.uint32]:
    """The (g, x) of the words that the ceilings leave a chance in group h."""
    groups, _, length = words.phones.shape
    most = most_for_length(entries.gains[h], length)
    top = highest(_ratios(entries, h, most, top_base))
    reach, is_filled = np.empty((length, ANY_PHONE, LANES), np.int16), False
    hopefuls, found = np.empty((groups * LANES, 2), np.uint32), 0
    for g in range(groups):
        xs = at_least(load(bounds.forward, (h, g)) + top, load(bounds.needed, (g,)))
        if xs and not is_filled:
            fill_reach(entries.gains[h], reach)
            is_filled = True
        while xs:
            x, xs = take_lane(xs)
            sums = minimum(ceiling(reach, words.phones[g, x]), most)
            ratios = _ratios(entries, h, sums, words.true_base[g, x])
            # Written in any case: a branch here would be unpredictable.
            hopefuls[found, 0], hopefuls[found, 1] = g, x
            found += at_least(ratios, bounds.needed[g, x] - bounds.forward[h, g, x]) != 0
    return hopefuls[:found]


@register_jitable(error_model="numpy")
def _compare(
    words: Profiles,
    hopefuls: NDArray[np.uint32],
    entries: Profiles,
    h: int,
    bounds: _Bounds,
    rankings: Rankings,
) -> None:
    n, m = words.phones.shape[2], entries.phones.shape[2]
    gains, table, forward_table = entries.gains[h], new_table(n, m), new_table(m, n)
    in_table = np.full(n, ANY_PHONE, np.uint8)  # the word last aligned
    for place in range(len(hopefuls)):
        g, x = hopefuls[place, 0], hopefuls[place, 1]
        shared = _overwrite(in_table, words.phones[g, x])
        backward = align(gains, in_table, table, shared)
        ratios = _ratios(entries, h, backward, words.true_base[g, x])
        ys = at_least(ratios, bounds.needed[g, x] - bounds.forward[h, g, x])
        while ys:
            y, ys = take_lane(ys)
            true = entries.phones[h, y]
            sums = minimum(ceiling(bounds.reach[g], true), load(bounds.most, (g,)))
            hope = in_lane(_ratios(words, g, sums, entries.true_base[h, y]), x)
            if hope + in_lane(ratios, y) < bounds.needed[g, x]:
                continue
            forward = in_lane(align(words.gains[g], true, forward_table, 0), x)
            value = _similarity(words, (g, x), entries, (h, y), forward, in_lane(backward, y))
            word = words.owner[g, x]
            if value >= rankings.similarities[word, -1]:
                indices, values = rankings.indices[word], rankings.similarities[word]
                _rank(indices, values, entries.owner[h, y], value)
                bounds.needed[g, x] = _needed(values[-1])


@register_jitable(error_model="numpy", forceinline=True)
def _overwrite(old: Phones, new: Phones) -> int:
    """Give the length of the prefix that was the same already."""
    shared = 0
    while shared < len(new) and old[shared] == new[shared]:
        shared += 1
    for j in range(len(new)):
        old[j] = new[j]
    return shared


@register_jitable(error_model="numpy", forceinline=True)
def _ratios(decoded: Profiles, group: int, sums: Lanes, true_base: float) -> Lanes:
    """M(X, Y)/M(X, X) for each X of a group."""
    scores = as_floats(sums) + load(decoded.decoded_base, (group,)) + true_base
    return minimum(scores * load(decoded.scale, (group,)), 1.0)


@register_jitable(error_model="numpy", forceinline=True)
def _needed(last: float) -> float:
    """The least sum of the two ratios that can oust the last of a ranking. A is never below 0."""
    return 2 * last - _SLACK if last > 0 else -np.inf


@register_jitable(error_model="numpy", forceinline=True)
def _similarity(
    words: Profiles, x: _Place, entries: Profiles, y: _Place, forward: int, backward: int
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
