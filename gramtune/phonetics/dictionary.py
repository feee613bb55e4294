"""The CMU Pronouncing Dictionary (Carnegie Mellon University, BSD licence), from PocketSphinx."""

import functools
import importlib.resources
import itertools
import re
from collections import defaultdict

from gramtune.phonetics.phones import Pronunciation

# Leaves out the dictionary's "a." and "able-bodied", which are never one word of a grammar.
_PLAIN_HEADWORD = re.compile(r"([a-z']+)(?:\(\d+\))?")


def look_up(word: str) -> tuple[Pronunciation, ...]:
    """The word's pronunciations, the usual first; none if the dictionary lacks it."""
    headwords = (f"{word}({number})" if number > 1 else word for number in itertools.count(1))
    found = itertools.takewhile(_lines().__contains__, headwords)
    return tuple(tuple(_lines()[headword].split()) for headword in found)


def words_said(pronunciation: Pronunciation) -> list[str]:
    """The dictionary's words that have this pronunciation."""
    headwords = _headwords_by_phones().get(" ".join(pronunciation), ())
    return [match[1] for match in map(_PLAIN_HEADWORD.fullmatch, headwords) if match]


def all_words() -> list[str]:
    return sorted({match[1] for match in map(_PLAIN_HEADWORD.fullmatch, _lines()) if match})


@functools.cache
def _lines() -> dict[str, str]:
    """{"read(2)": "R IY D", ...}. Phones stay one string until asked for, to load quickly."""
    file = importlib.resources.files("pocketsphinx") / "model/en-us/cmudict-en-us.dict"
    return dict(line.split(" ", 1) for line in file.read_text("utf-8").splitlines())


@functools.cache
def _headwords_by_phones() -> dict[str, list[str]]:
    headwords = defaultdict(list)
    for headword, phones in _lines().items():
        headwords[phones].append(headword)
    return headwords
