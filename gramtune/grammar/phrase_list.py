"""Phrase lists: one entry a line, as `phrase`, `phrase<TAB>meaning` or with `<TAB>weight` too."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from upath import UPath

from gramtune.errors import InputError
from gramtune.files import read_text
from gramtune.grammar.rules import Choice, Grammar, Node, Text
from gramtune.grammar.words import spoken_tokens

_COLUMNS = ("phrase", "meaning", "weight")


@dataclass(frozen=True, slots=True)
class Phrase:
    text: str
    meaning: str | None = None
    weight: float = 1.0


def read_phrases(path: UPath) -> list[Phrase]:
    return parse_phrases(read_text(path), path)


def parse_phrases(text: str, path: UPath) -> list[Phrase]:
    phrases = []
    for line, row in enumerate(text.split("\n"), 1):
        cells = [" ".join(cell.split()) for cell in row.split("\t")]
        if any(cells) and not cells[0].startswith("# "):
            phrase, meaning, weight = [*cells, "", ""][:3]
            if not spoken_tokens(phrase):
                raise InputError(
                    f"{phrase!r} has nothing to say", "Write it in words", str(path), line
                )
            phrases.append(Phrase(phrase, meaning or None, float(weight or 1)))
    return phrases


def phrase_grammar(phrases: Sequence[Phrase], files: tuple[UPath, ...] = ()) -> Grammar:
    return with_phrases(Grammar({"entry": Choice((), ())}, "entry", files), phrases)


def with_phrases(grammar: Grammar, phrases: Sequence[Phrase]) -> Grammar:
    """The grammar with more alternatives in its root rule."""
    root = grammar.rules[grammar.root]
    if not isinstance(root, Choice):
        root = Choice((root,), (1.0,))
    items: tuple[Node, ...] = tuple(Text(phrase.text, phrase.meaning) for phrase in phrases)
    wider = Choice(root.items + items, root.weights + tuple(phrase.weight for phrase in phrases))
    return replace(grammar, rules={**grammar.rules, grammar.root: wider})
