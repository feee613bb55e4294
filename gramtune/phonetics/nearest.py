"""Each word's most similar entries, exactly."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gramtune.phonetics.crf import PhoneCrf
from gramtune.phonetics.phones import Pronunciation
from gramtune.phonetics.profiles import Profiler
from gramtune.phonetics.scan import scan

_WORDS_AT_ONCE = 2048
# Their gains stay in the second-level cache while the words go by.
_ENTRIES_AT_ONCE = 256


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
    profiler = Profiler(crf, [*words, *entries])
    entry_batches = [
        (profiles, np.ascontiguousarray(gains.T))
        for profiles, gains in profiler.batches(entries, _ENTRIES_AT_ONCE)
    ]
    entry_lengths = np.array([profiles.phones.shape[1] for profiles, _ in entry_batches])
    indices, similarities = np.full((len(words), n), -1), np.full((len(words), n), -1.0)
    for profiles, gains in profiler.batches(words, _WORDS_AT_ONCE):
        # Entries of like length first: the better those found early, the more are ruled out.
        for batch in np.argsort(abs(entry_lengths - profiles.phones.shape[1]), kind="stable"):
            scan(profiles, gains, *entry_batches[batch], indices, similarities)
    return indices, np.maximum(similarities, 0.0)
