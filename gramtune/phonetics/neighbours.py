"""The similarity matrix in blocks, each reduced at once to its words' nearest entries."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NewType, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from gramtune.phonetics.crf import PhoneCrf
from gramtune.phonetics.nearest import nearest
from gramtune.phonetics.phones import Pronunciation

TOP_N = 2
# Many entries let `nearest` rule more of them out, and many words repay preparing them.
WORDS_PER_BLOCK = 32_768
ENTRIES_PER_BLOCK = 65_536


Block = NewType("Block", bytes)
"""Words in alphabetical order, with their pronunciations. JSON, since Beam pays by the object."""

_BLOCK = TypeAdapter(dict[str, tuple[Pronunciation, ...]])


def blocks(
    words: Sequence[str], pronunciations: Mapping[str, tuple[Pronunciation, ...]], size: int
) -> Iterator[Block]:
    """Of equal size, and as few as will do."""
    ordered, count = sorted(words), math.ceil(len(words) / size)
    for n in range(count):
        part = ordered[n * len(words) // count : (n + 1) * len(words) // count]
        yield Block(_BLOCK.dump_json({word: pronunciations[word] for word in part}))


@dataclass(frozen=True)
class Neighbours:
    """For each word its TOP_N nearest entries, best first. An empty name fills a gap."""

    words: list[str]
    entries: NDArray[np.str_]
    similarities: NDArray[np.float64]

    @classmethod
    def between(cls, words: Block, entries: Block, crf: PhoneCrf) -> Self:
        ours, theirs = _BLOCK.validate_json(words), _BLOCK.validate_json(entries)
        indices, similarities = nearest(crf, [*ours.values()], [*theirs.values()], TOP_N)
        return cls([*ours], np.array([*theirs, ""])[indices], similarities)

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
