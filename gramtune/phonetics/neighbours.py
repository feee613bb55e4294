"""The similarity matrix in blocks, each reduced at once to its words' nearest entries."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gramtune.phonetics.crf import PhoneCrf
from gramtune.phonetics.nearest import nearest
from gramtune.phonetics.phones import Pronunciation

TOP_N = 2
# A block of many entries lets `nearest` rule more of them out unseen.
WORDS_PER_BLOCK = 16_384
ENTRIES_PER_BLOCK = 65_536


class Block(NamedTuple):
    """Words in alphabetical order."""

    words: list[str]
    pronunciations: list[tuple[Pronunciation, ...]]


def blocks(
    words: Sequence[str], pronunciations: Mapping[str, tuple[Pronunciation, ...]], size: int
) -> Iterator[Block]:
    ordered = sorted(words)
    for start in range(0, len(ordered), size):
        part = ordered[start : start + size]
        yield Block(part, [pronunciations[word] for word in part])


@dataclass(frozen=True)
class Neighbours:
    """For each word its TOP_N nearest entries, best first. An empty name fills a gap."""

    words: list[str]
    entries: NDArray[np.str_]
    similarities: NDArray[np.float64]

    @classmethod
    def between(cls, words: Block, entries: Block, crf: PhoneCrf) -> Self:
        indices, similarities = nearest(crf, words.pronunciations, entries.pronunciations, TOP_N)
        return cls(words.words, np.array([*entries.words, ""])[indices], similarities)

    def merged(self, other: Self, n: int = TOP_N) -> Self:
        """The same words, against both sets of entries. Ties go by the alphabet, in any order."""
        entries = np.hstack([self.entries, other.entries])
        similarities = np.hstack([self.similarities, other.similarities])
        best = np.lexsort((entries, entries == "", -similarities))[:, :n]
        rows = np.arange(len(best))[:, None]
        return type(self)(self.words, entries[rows, best], similarities[rows, best])

    @property
    def lambdas(self) -> NDArray[np.float64]:
        """The mean of the top N, or of as many as there are."""
        found = np.maximum((self.entries != "").sum(axis=1), 1)
        return np.asarray(self.similarities.sum(axis=1) / found)
