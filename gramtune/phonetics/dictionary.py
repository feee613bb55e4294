"""The CMU Pronouncing Dictionary (Carnegie Mellon University, BSD licence), from PocketSphinx."""

import functools
import importlib.resources
import re
from collections import defaultdict
from collections.abc import Sequence

from gramtune.phonetics.phones import Pronunciation

# Leaves out the dictionary's "a." and "able-bodied", which are never one word of a grammar.
_PLAIN_LINE = re.compile(r"^([a-z']+)(?:\(\d+\))? (.*)", re.MULTILINE)


def look_up(word: str) -> tuple[Pronunciation, ...]:
    """The word's pronunciations, the usual first; none if the dictionary lacks it."""
    lines, found, headword = _lines(), [], word
    while headword in lines:
        found.append(tuple(lines[headword].split()))
        headword = f"{word}({len(found) + 1})"
    return tuple(found)


def has(word: str) -> bool:
    return word in _lines()


def words_said(pronunciation: Pronunciation) -> Sequence[str]:
    """The dictionary's words that have this pronunciation."""
    return _words_by_phones().get(" ".join(pronunciation), ())


def all_words() -> list[str]:
    return sorted({word for words in _words_by_phones().values() for word in words})


@functools.cache
def _lines() -> dict[str, str]:
    """{"read(2)": "R IY D", ...}. Phones stay one string until asked for, to load quickly."""
    return dict(line.split(" ", 1) for line in _text().splitlines())


@functools.cache
def _words_by_phones() -> dict[str, list[str]]:
    words = defaultdict(list)
    for word, phones in _PLAIN_LINE.findall(_text()):
        words[phones].append(word)
    return words


def _text() -> str:
    file = importlib.resources.files("pocketsphinx") / "model/en-us/cmudict-en-us.dict"
    return file.read_text("utf-8")
