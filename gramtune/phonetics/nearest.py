"""Each word's most similar entries: A(X, Y) = ½[M(X, Y)/M(X, X) + M(Y, X)/M(Y, Y)].

The formula alone can leave [0, 1], and can reach 1 for words that differ. So M(X, Y) is held at
least one nat below M(X, X) unless Y is X, and a negative A becomes 0.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from gramtune.phonetics.crf import PhoneCrf
from gramtune.phonetics.phones import PHONE_INDEX, Pronunciation
from gramtune.phonetics.tiles import MOST_PHONES, STEPS_PER_NAT, TILE_SIZE, Tile

_LEAST_LOSS = STEPS_PER_NAT
_LEAST_OWN_SCORE = 2 * STEPS_PER_NAT


class _Side(NamedTuple):
    """What is known of each pronunciation in a tile."""

    owner: NDArray[np.int64]  # the index of its word or entry
    identity: NDArray[np.int64]  # the same for equal pronunciations
    own_score: NDArray[np.int32]
    decoded_base: NDArray[np.int32]
    true_base: NDArray[np.int32]


def nearest(
    crf: PhoneCrf,
    words: Sequence[tuple[Pronunciation, ...]],
    entries: Sequence[tuple[Pronunciation, ...]],
    n: int = 2,
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The indices and similarities [len(words), n] of each word's n most similar entries.

    The best comes first, and a tie goes to the lower index. Where there are fewer than n entries,
    the rest is −1 and 0. A word or entry with several pronunciations takes its closest.
    """
    indices = np.full((len(words), n), -1)
    similarities = np.full((len(words), n), -1.0)
    identities: dict[Pronunciation, int] = {}
    word_tiles = list(_tiles(crf, words, identities))
    for entry_tile, entry_side in _tiles(crf, entries, identities):
        for word_tile, word_side in word_tiles:
            forward, backward = word_tile.best_gains(entry_tile), entry_tile.best_gains(word_tile)
            _keep_best(forward, backward, word_side, entry_side, indices, similarities)
    return indices, np.maximum(similarities, 0.0)


def _tiles(
    crf: PhoneCrf,
    words: Sequence[tuple[Pronunciation, ...]],
    identities: dict[Pronunciation, int],
) -> Iterator[tuple[Tile, _Side]]:
    rows = sorted(
        (
            min(len(phones), MOST_PHONES),
            [PHONE_INDEX[phone] for phone in phones[:MOST_PHONES]],
            owner,
            identities.setdefault(phones, len(identities)),
        )
        for owner, pronunciations in enumerate(words)
        for phones in pronunciations
    )
    for _, same_length in itertools.groupby(rows, key=lambda row: row[0]):
        while chunk := list(itertools.islice(same_length, TILE_SIZE)):
            _, phones, owners, identity = (
                np.array(column, np.int64) for column in zip(*chunk, strict=True)
            )
            tile = Tile.build(crf, phones)
            own_scores = np.maximum(tile.own_scores(), _LEAST_OWN_SCORE)
            yield tile, _Side(owners, identity, own_scores, tile.decoded_base, tile.true_base)


@numba.njit(cache=True, error_model="numpy")
def _keep_best(
    forward: NDArray[np.int16],
    backward: NDArray[np.int16],
    words: _Side,
    entries: _Side,
    indices: NDArray[np.int64],
    similarities: NDArray[np.float64],
) -> None:
    row = np.empty(len(entries.owner))
    for x in range(len(words.owner)):
        word, own_x = words.owner[x], float(words.own_score[x])
        for y in range(len(row)):
            own_y = float(entries.own_score[y])
            m_xy = float(forward[y, x]) + float(words.decoded_base[x]) + float(entries.true_base[y])
            m_yx = (
                float(backward[x, y]) + float(entries.decoded_base[y]) + float(words.true_base[x])
            )
            m_xy, m_yx = min(m_xy, own_x - _LEAST_LOSS), min(m_yx, own_y - _LEAST_LOSS)
            # One division of exact whole numbers: equal fractions tie, and A is exactly symmetric.
            value = max((m_xy * own_y + m_yx * own_x) / (2 * own_x * own_y), 0.0)
            row[y] = 1.0 if words.identity[x] == entries.identity[y] else value
        for y in range(len(row)):
            if row[y] >= similarities[word, -1]:
                _rank(indices[word], similarities[word], entries.owner[y], row[y])


@numba.njit(cache=True)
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
