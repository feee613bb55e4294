"""The output symbols of a grammar's path. Each describes itself: `{kind:percent-encoded text}`."""

import string
from enum import StrEnum
from urllib.parse import quote, unquote

_PLAIN = string.punctuation.replace("%", "")


class Kind(StrEnum):
    CONCEPT = "concept"  # a grammar's path starts
    END_CONCEPT = "/concept"
    TEXT = "text"  # how the words since the last markup were written
    TAG = "tag"
    RULE = "rule"
    END_RULE = "/rule"
    # A loop cannot count brackets, so a recursive step carries the markup that it passes over.
    RIGHT = "right"  # the rule starts again; this markup follows when it ends
    LEFT = "left"  # the rule so far was its own first part; this markup came before


def markup(kind: Kind, text: str = "") -> str:
    encoded = text if text.isascii() and text.isalnum() else quote(text, safe=_PLAIN)
    return f"{{{kind}:{encoded}}}" if text else f"{{{kind}}}"


def read_markup(symbol: str) -> tuple[Kind | None, str]:
    """The kind and the text of a symbol. A word has no kind."""
    if not symbol.startswith("{"):
        return None, symbol
    kind, _, text = symbol[1:-1].partition(":")
    return Kind(kind), unquote(text)
