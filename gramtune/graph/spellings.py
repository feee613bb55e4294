"""How other toolkits spell classes and noises in their text and ARPA files."""

import re
from collections.abc import Iterable, Mapping

from gramtune.grammar.words import ANY_WORD
from gramtune.graph.language_model import class_token

CLASS_SPELLINGS = ("[{}]", "<{}>", "${}", "@{}", "#nonterm:{}")

# A token that nobody says as it is written: <s>, [noise], ++COUGH++, -pau-, !SIL, $CITY, #0.
ANNOTATION = re.compile(r"<\S+?>|\[\S+?\]|(?<!\S)(?:\+\+\S+\+\+|-\w+-|[$@!#][A-Za-z_]\S*|#0)(?!\S)")


class Spellings:
    """The user's class tokens: those in `tokens` exactly, and the usual ones in any letter case."""

    def __init__(self, concepts: Iterable[str], tokens: Mapping[str, str]) -> None:
        self._exact = {token: class_token(concept) for concept, token in tokens.items()}
        self._usual = {ANY_WORD: ANY_WORD, "[unk]": ANY_WORD} | {
            spelling.format(concept).lower(): class_token(concept)
            for concept in concepts
            for spelling in CLASS_SPELLINGS
        }

    def ours(self, token: str) -> str | None:
        """Our token for a class or the unknown word; None for anything else."""
        return self._exact.get(token) or self._usual.get(token.lower())
