"""Whether a tag is a literal or a script, and the checks that need all of a file's tags."""

import re

from gramtune.errors import InputError
from gramtune.grammar.document import Document
from gramtune.grammar.rules import NULL, Node, Tag
from gramtune.grammar.scripts import ScriptReader
from gramtune.grammar.semantics import Statement, program

_SCRIPT = re.compile(r"""[=;]|\w\(|^["'$](?!\d)|^/[/*]|^(out|rules|meta)\.""")
_JSGF_SCRIPT = re.compile(r"(out|\$|SWI_meaning)(\.\w+)*\s*\+?=")
# By far the commonest script, which a long list repeats too often for the parser's pace.
_PLAIN_ASSIGNMENT = re.compile(r"""out\s*=\s*(["'])([^"'\\\n]*)\1\s*;?""")


class Tags:
    """Reads the tags of one document."""

    def __init__(self, document: Document) -> None:
        self.format = ""
        self._document = document
        self._names: dict[str, int | None] = {}
        self._slots: set[str] = set()

    def srgs(self, text: str, line: int | None) -> Node:
        is_literal = self.format.endswith("-literals") or not _SCRIPT.search(text.strip())
        return self._literal([], text, line) if is_literal else self._script(text, line)

    def jsgf(self, text: str, line: int | None) -> Node:
        is_script = _JSGF_SCRIPT.match(text.strip())
        return self._script(text, line) if is_script else self._literal(None, text, line)

    def header(self, text: str, line: int | None) -> None:
        if isinstance(self.srgs(text, line), Tag) and _SCRIPT.search(text):
            problem = "a script outside the rules is not supported"
            raise self._document.error(problem, "Move its values into the rules' tags", line)

    def check_names(self) -> None:
        links = self._document.links.values()
        known = {*self._slots, *self._document.rules, *(link.rule for link in links)}
        for name, line in self._names.items():
            if name not in known:
                problem = f"a tag uses {name}, which is no rule and is never set"
                raise self._document.error(problem, f"If it is text, quote it: '{name}'", line)

    def _literal(self, fields: list[str] | None, text: str, line: int | None) -> Node:
        self._document.check_decoded(text, line)
        return Tag(program([(fields, ["value", text.strip()])])) if text.strip() else NULL

    def _script(self, text: str, line: int | None) -> Node:
        self._document.check_decoded(text, line)
        if plain := _PLAIN_ASSIGNMENT.fullmatch(text.strip()):
            return Tag(program([([], ["value", plain[2]])]))
        reader = ScriptReader()
        try:
            statements: list[Statement] = reader.read(text, self._document.file)
        except InputError as error:
            script = " ".join(text.split())[:60]
            cause = "" if error.line else f": {error.problem}"
            problem = f"the script {script!r} is not one that can be read{cause}"
            line = line and line + (error.line or 1) - 1
            raise self._document.error(problem, reader.remedy, line) from None
        for name in sorted(reader.names):
            self._names.setdefault(name, line)
        self._slots |= reader.slots
        return Tag(program(statements)) if statements else NULL
