"""Each word's most similar entries, exactly."""

import bisect
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gramtune.phonetics.crf import PhoneCrf
from gramtune.phonetics.phones import Pronunciation
from gramtune.phonetics.profiles import Profiler, Profiles
from gramtune.phonetics.scan import Rankings, scan

# Each batch of words reads all the entries' gains from memory, and should itself stay in cache.
_WORD_GROUPS_AT_ONCE = 64
_ENTRY_GROUPS_AT_ONCE = 512
_NEARBY = 2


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
    profiler = Profiler(crf)
    entry_batches = list(profiler.batches(entries, _ENTRY_GROUPS_AT_ONCE))
    rankings = Rankings(np.full((len(words), n), -1), np.full((len(words), n), -1.0))
    for batch in profiler.batches(words, _WORD_GROUPS_AT_ONCE):
        # The better the entries found early, the more of the rest are ruled out.
        entry_batches.sort(key=lambda each: abs(each.phones.shape[2] - batch.phones.shape[2]))
        if entry_batches:
            _scan_shared_prefixes(batch, entry_batches[0], rankings)
        for each in entry_batches:
            scan(batch, each, rankings)
    return rankings.indices, np.maximum(rankings.similarities, 0.0)


def _scan_shared_prefixes(words: Profiles, entries: Profiles, rankings: Rankings) -> None:
    """A head start: each few words against the entries that stand beside them in sorted order."""
    firsts = [phones.tobytes() for phones in entries.phones[:, 0]]
    for middle in range(_NEARBY, len(words.phones), 2 * _NEARBY):
        place = bisect.bisect(firsts, words.phones[middle, 0].tobytes())
        scan(words.around(middle, _NEARBY), entries.around(place, 2 * _NEARBY), rankings)
