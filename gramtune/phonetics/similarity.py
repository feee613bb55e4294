"""How alike two written words sound."""

from gramtune.errors import InputError
from gramtune.grammar.words import spoken_words
from gramtune.phonetics.crf import PhoneCrf
from gramtune.phonetics.lexicon import Lexicon, readings
from gramtune.phonetics.nearest import nearest
from gramtune.phonetics.phones import Pronunciation


def similarity(
    first: str, second: str, crf: PhoneCrf | None = None, lexicon: Lexicon | None = None
) -> float:
    """From 0 to 1, the same either way round, and 1 only if they can be said the same."""
    word, entry = (_pronunciations(text, lexicon or Lexicon()) for text in (first, second))
    _, values = nearest(crf or PhoneCrf.default(), [word], [entry], n=1)
    return float(values[0, 0])


def _pronunciations(text: str, lexicon: Lexicon) -> tuple[Pronunciation, ...]:
    """Text such as "66" or "New York" is said as one run of phones."""
    words = spoken_words(text)
    if not words:
        raise InputError(f"'{text}' has nothing to say aloud", "Give a word or a number")
    if text.isupper():
        lexicon = Lexicon(lexicon.user_entries, lexicon.capitals.union(words))
    return readings(words, lexicon.pronounce(words))
