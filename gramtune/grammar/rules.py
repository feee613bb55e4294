"""The rule tree that every grammar format is read into."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from upath import UPath

from gramtune.grammar.words import capitals_in


@dataclass(frozen=True, slots=True)
class Text:
    """Words as written. They stand for themselves in a meaning, or for `value`."""

    text: str
    value: str | None = None


@dataclass(frozen=True, slots=True)
class AnyWord:
    pass


@dataclass(frozen=True, slots=True)
class Tag:
    """Assignments to the rule's value, in the notation of `semantics`."""

    program: str


@dataclass(frozen=True, slots=True)
class Reference:
    rule: str


@dataclass(frozen=True, slots=True)
class Series:
    items: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Choice:
    """Alternatives, each as likely as its share of the weights."""

    items: tuple["Node", ...]
    weights: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class Repeat:
    """`most` is None for no bound. `probability` is that of one more, where one may follow."""

    item: "Node"
    least: int
    most: int | None
    probability: float | None = None


Node = Text | AnyWord | Tag | Reference | Series | Choice | Repeat

NULL = Series(())
VOID = Choice((), ())
GARBAGE = Repeat(AnyWord(), 0, None)


@dataclass(frozen=True)
class Grammar:
    """Rules by name. One from another file is `name@N`, which tags know as `name`."""

    rules: Mapping[str, Node]
    root: str
    files: tuple[UPath, ...] = ()

    def nodes(self) -> Iterator[Node]:
        for body in self.rules.values():
            yield from walk(body)

    @cached_property
    def capitals(self) -> frozenset[str]:
        """The words that were written in capitals, lower-cased."""
        texts = (node.text for node in self.nodes() if isinstance(node, Text))
        return frozenset(word for text in texts for word in capitals_in(text))

    @property
    def file(self) -> str | None:
        """The file to name in a message."""
        return str(self.files[0]) if self.files else None


def children(node: Node) -> tuple[Node, ...]:
    if isinstance(node, Series | Choice):
        return node.items
    return (node.item,) if isinstance(node, Repeat) else ()


def walk(node: Node) -> Iterator[Node]:
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting.extend(reversed(children(node)))


def series(items: list[Node]) -> Node:
    return items[0] if len(items) == 1 else Series(tuple(items))


def one_of(items: list[Node]) -> Choice:
    return Choice(tuple(items), (1.0,) * len(items))
