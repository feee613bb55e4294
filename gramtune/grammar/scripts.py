"""The assignments that tags may hold, translated to the notation of `semantics`. Nothing runs."""

import re

from lark import Token, v_args

from gramtune.errors import InputError
from gramtune.grammar import limits
from gramtune.grammar.semantics import Expression, Statement
from gramtune.grammar.syntax import COMMENTS, Reader

_CONSTANTS: dict[str, Expression] = {
    "out": ["out"],
    "$": ["out"],
    "true": ["value", True],
    "false": ["value", False],
    "null": ["value", None],
    "SWI_literal": ["text", ""],
}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@v_args(inline=True)
class ScriptReader(Reader):
    """Reads one tag. `names` and `slots` are the bare names that it reads and that it sets."""

    syntax = (
        r"""
        start: (assignment | ";")* | result ";"?
        result: sum
        assignment: member ASSIGN sum
        ?sum: product | sum ADD product -> operation
        ?product: signed | product MULTIPLY signed -> operation
        ?signed: member | ADD signed -> sign
        ?member: NAME -> name
            | NUMBER -> number
            | STRING -> string
            | "(" sum ")"
            | "{" (pair ("," pair)* ","?)? "}" -> object
            | "new" "Object" "(" ")" -> object
            | member "." NAME -> field
            | member "[" STRING "]" -> field
            | member "(" (sum ("," sum)*)? ")" -> call
        pair: (NAME | STRING) ":" sum
        ASSIGN: "=" | "+="
        ADD: /\+(?!=)|-/
        MULTIPLY: /\*|\/(?![\/*])/
        NAME: /(?!\d)[\w$]+/
        NUMBER: /\d{1,30}(\.\d*)?|\.\d+/
        STRING: /"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'/
        """
        + COMMENTS
    )
    remedy = "Use a literal, or assignments such as out = 'x', out.y = rules.z, SWI_meaning = 'x'"
    max_tokens = limits.MAX_TAG_TOKENS

    def __init__(self) -> None:
        super().__init__()
        self.names: set[str] = set()
        self.slots: set[str] = set()

    def start(self, *statements: Statement) -> list[Statement]:
        for _, expression in statements:
            self._note_names(expression)
        return list(statements)

    def result(self, value: Expression) -> Statement:
        return [], value

    def assignment(self, target: Expression, sign: str, value: Expression) -> Statement:
        return self._fields(target), value if sign == "=" else ["+", target, value]

    def operation(self, left: Expression, sign: str, right: Expression) -> Expression:
        return [str(sign), left, right]

    def sign(self, sign: str, operand: Expression) -> Expression:
        return ["-", ["value", 0], operand] if sign == "-" else ["number", operand]

    def name(self, name: str) -> Expression:
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        if name.startswith("$"):  # as in SISR's drafts
            return ["rule", None if name == "$$" else name[1:]]
        return ["name", str(name)]

    def number(self, digits: str) -> Expression:
        return ["value", float(digits) if "." in digits else int(digits)]

    def string(self, token: Token) -> Expression:
        return ["value", _text(token)]

    def pair(self, key: Token, value: Expression) -> tuple[str, Expression]:
        return _text(key), value

    def object(self, *pairs: tuple[str, Expression]) -> Expression:
        return ["object", dict(pairs)]

    def field(self, owner: Expression, key: Token) -> Expression:
        name = _text(key)
        match owner:
            case ["name", "rules"]:
                return ["rule", name]
            case ["name", "meta"]:
                return ["meta", name]
            case ["meta", rule] if name == "text":
                return ["text", rule]
            case ["name", rule] if name == "SWI_literal":
                return ["text", rule]
        if name in ("length", "$value"):
            raise self._refusal(f".{name}")
        return ["field", owner, name]

    def call(self, function: Expression, *arguments: Expression) -> Expression:
        match function, arguments:
            case [kind, "latest"], [] if kind in ("rule", "meta"):
                return [kind, None]
            case ["meta", "current"], []:
                return ["meta", ""]
            case ["name", "Number" | "parseFloat"], [operand]:
                return ["number", operand]
            case ["name", "parseInt"], [operand] | [operand, ["value", 10]]:
                return ["integer", operand]
        raise self._refusal(f"a call of {function[-1]}")

    def _fields(self, target: Expression) -> list[str]:
        match target:
            case ["out"]:
                return []
            case ["name", slot]:
                self.slots.add(slot)
                return [slot]
            case ["field", owner, name]:
                return [*self._fields(owner), name]
        raise self._refusal("an assignment to something other than out")

    def _note_names(self, expression: Expression) -> None:
        match expression:
            case ["name", name]:
                self.names.add(name)
            case ["meta", _]:
                raise self._refusal("meta, other than its text,")
            case ["object", fields]:
                expression = list(fields.values())
        for part in expression:
            if isinstance(part, list):
                self._note_names(part)

    def _refusal(self, what: str) -> InputError:
        return InputError(f"{what} is not supported", self.remedy)


def _text(token: Token) -> str:
    if token.type != "STRING":
        return str(token)
    return re.sub(r"\\(?:u([0-9a-fA-F]{4})|(.))", _unescape, token[1:-1])


def _unescape(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else _ESCAPES.get(escape[2], escape[2])
