"""What tags do to a rule's value, as in W3C's Semantic Interpretation (SISR).

A tag's program is JSON, never code: a list of `[fields, expression]`, each of which sets
`out.field...` to the expression's value. An expression is one of

    ["value", 7]                    ["out"]             ["rule", name or null for the latest]
    ["field", expression, name]     ["object", {...}]   ["text", name, null, or "" for this rule]
    ["+" | "-" | "*" | "/", expression, expression]     ["number" | "integer", expression]
    ["name", name]: Nuance's bare name, of one of this rule's fields or else of a rule

With null for `fields` it is a JSGF tag, which adds to the earlier ones and does not replace them.
"""

import json
import math
import operator
from dataclasses import dataclass, field
from typing import Any, TypeAlias, cast

from gramtune.errors import InputError
from gramtune.grammar.limits import MAX_VALUE_LENGTH

Value: TypeAlias = "str | int | float | bool | list[Value] | dict[str, Value] | None"
Expression = list[Any]
Statement = tuple[list[str] | None, Expression]

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def program(statements: list[Statement]) -> str:
    return json.dumps(statements, separators=(",", ":"))


@dataclass
class Match:
    """One use of a rule: its words, the rules it referred to, and what its tags made of them."""

    name: str = ""
    written: list[str] = field(default_factory=list)
    parts: list["Match"] = field(default_factory=list)
    out: Value = None
    labels: list[str] = field(default_factory=list)
    inherited: Value = None  # the last value that tags gave to a part
    last_text: str | None = None  # of the innermost last part

    @property
    def text(self) -> str:
        return " ".join(self.written)

    @property
    def meaning(self) -> Value:
        """Its value for the application: what tags gave, else all its words."""
        value = self._tagged()
        if isinstance(value, dict):
            value = value.get("SWI_meaning", value)
        return self.text if value is None else value

    def add(self, part: "Match") -> None:
        self.parts.append(part)
        self.written += part.written
        self.labels += part.labels
        self.last_text = part.last_text or part.text
        if part._tagged() is not None:
            self.inherited = part._tagged()

    def run(self, program: str) -> None:
        for fields, expression in json.loads(program):
            if fields is None:
                self.labels.append(expression[1])
                continue
            self.out = _with_field(self.out, fields, self._evaluate(expression))
            if len(json.dumps(self.out)) > MAX_VALUE_LENGTH:
                problem = f"tags build a value of more than {MAX_VALUE_LENGTH:,} characters"
                raise InputError(problem, f"Check the tags of the rule {self.name!r}")

    def _tagged(self) -> Value:
        if self.out is not None:
            return self.out
        return " ".join(self.labels) or self.inherited

    def _variable(self) -> Value:
        """Its value for another rule's tags. Untagged, SISR takes the last rule's words."""
        value = self._tagged()
        return (self.last_text or self.text) if value is None else value

    def _evaluate(self, expression: Expression) -> Value:
        match expression:
            case ["value", constant]:
                return cast(Value, constant)
            case ["out"]:
                return self.out
            case ["rule", name]:
                part = self._part(name)
                return part._variable() if part else None
            case ["name", name]:
                is_slot = isinstance(self.out, dict) and name in self.out
                return self._evaluate(["field", ["out"], name] if is_slot else ["rule", name])
            case ["text", name]:
                part = self if name == "" else self._part(name)
                return part.text if part else None
            case ["field", owner, name]:
                fields = self._evaluate(owner)
                return fields.get(name) if isinstance(fields, dict) else None
            case ["object", fields]:
                values = {name: self._evaluate(part) for name, part in fields.items()}
                return {name: value for name, value in values.items() if value is not None}
            case ["number", operand]:
                return _calculate("+", 0, self._evaluate(operand))
            case ["integer", operand]:
                number = self._evaluate(["number", operand])
                return int(number) if isinstance(number, float) else number
        sign, left, right = expression[0], *map(self._evaluate, expression[1:])
        if sign != "+":
            return _calculate(sign, left, right)
        if left is None or right is None:
            return right if left is None else left
        if isinstance(left, str) or isinstance(right, str):
            return _to_text(left) + _to_text(right)
        return _calculate(sign, left, right)

    def _part(self, name: str | None) -> "Match | None":
        return next((part for part in reversed(self.parts) if name in (None, part.name)), None)


def _with_field(owner: Value, path: list[str], value: Value) -> Value:
    """A copy of `owner` with `value` at `path`. What is undefined is left out."""
    if not path:
        return value
    fields = dict(owner) if isinstance(owner, dict) else {}
    fields[path[0]] = _with_field(fields.get(path[0]), path[1:], value)
    return {name: value for name, value in fields.items() if value is not None}


def _to_text(value: Value) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _calculate(sign: str, left: Value, right: Value) -> Value:
    """Undefined where ECMAScript has NaN or Infinity, which JSON cannot hold."""
    try:
        result: float = _ARITHMETIC[sign](float(_to_text(left)), float(_to_text(right)))
    except (ValueError, ZeroDivisionError):
        return None
    if not math.isfinite(result):
        return None
    return int(result) if result.is_integer() else result
