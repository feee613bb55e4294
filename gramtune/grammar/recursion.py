"""Which rules come back to themselves, and at which end."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

from gramtune.grammar.cycles import cycles
from gramtune.grammar.rules import Choice, Node, Reference, Repeat, Series, Tag, walk

LEFT, RIGHT = 0, -1


def callees(rules: Mapping[str, Node], end: int | None = None) -> dict[str, set[str]]:
    """The rules that each rule refers to: anywhere, or at its LEFT or RIGHT end."""
    find: Callable[[Node], Iterable[Node]] = walk if end is None else partial(_at_end, end=end)
    return {
        name: {node.rule for node in find(body) if isinstance(node, Reference)}
        for name, body in rules.items()
    }


def recursive_rules(callees: Mapping[str, set[str]]) -> set[str]:
    return {name for group in cycles(callees) for name in group}


def _at_end(node: Node, end: int) -> Iterator[Node]:
    match node:
        case Choice(items):
            for item in items:
                yield from _at_end(item, end)
        case Series(items) if spoken := [item for item in items if not isinstance(item, Tag)]:
            yield from _at_end(spoken[end], end)
        case Repeat(item, _, 1):
            yield from _at_end(item, end)
        case _:
            yield node
