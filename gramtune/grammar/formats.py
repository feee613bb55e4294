"""Loading a grammar of any format."""

from upath import UPath

from gramtune.grammar.phrase_list import phrase_grammar, read_phrases
from gramtune.grammar.rules import Grammar as Grammar


def load_grammar(path: UPath, rule: str | None = None) -> Grammar:
    return phrase_grammar(read_phrases(path), (path,))
