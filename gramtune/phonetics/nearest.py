"""Each word's most similar entries, exactly."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gramtune.phonetics.crf import PhoneCrf
from gramtune.phonetics.phones import PHONES, Pronunciation
from gramtune.phonetics.profiles import Profiler, Profiles
from gramtune.phonetics.scan import scan

_WORDS_AT_ONCE = 512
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
        (profiles, gains.T.reshape(len(PHONES), -1).copy())
        for profiles, gains in profiler.batches(entries, _ENTRIES_AT_ONCE)
    ]
    indices, similarities = np.full((len(words), n), -1), np.full((len(words), n), -1.0)
    for profiles, gains in profiler.batches(words, _WORDS_AT_ONCE):
        word_gains = gains.swapaxes(1, 2).copy()
        # The better the entries found early, the more of the rest are ruled out.
        entry_batches.sort(key=lambda batch: _remoteness(profiles, batch[0]))
        for entry_profiles, entry_gains in entry_batches:
            scan(profiles, word_gains, entry_profiles, entry_gains, indices, similarities)
    return indices, np.maximum(similarities, 0.0)


def load_scan() -> None:
    """Start Numba and load the kernel now, so that copies of this process need not."""
    words = [(PHONES[:1],)]
    nearest(PhoneCrf.default(), words, words)


def _remoteness(one: Profiles, other: Profiles) -> float:
    """Least for batches of one length whose stretches of the sorted order overlap."""
    first = max(one.phones[0].tobytes(), other.phones[0].tobytes())
    last = min(one.phones[-1].tobytes(), other.phones[-1].tobytes())
    return float(abs(one.phones.shape[1] - other.phones.shape[1]) + 2.5 * (first > last))
