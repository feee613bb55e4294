"""VoiceXML's built-in grammars, named as in `builtin:grammar/digits?minlength=3;maxlength=5`."""

import re
from importlib.resources import files

from gramtune.errors import InputError
from gramtune.grammar.document import Document
from gramtune.grammar.srgs_abnf import read_abnf

_NAMES = ("boolean", "digits", "number")
_LENGTH = re.compile(r"(length|minlength|maxlength)=(\d+)")


def read_builtin(uri: str) -> Document:
    name, _, query = uri.removeprefix("builtin:").removeprefix("grammar/").partition("?")
    if name not in _NAMES:
        raise InputError(f"there is no {uri}", "Use builtin:boolean, digits or number")
    text = files(__package__).joinpath("data", f"{name}.gram").read_text("utf-8")
    if query:
        parameters = [_LENGTH.fullmatch(part) for part in re.split("[;&]", query) if part]
        if name != "digits" or not all(parameters):
            remedy = "Only builtin:digits has parameters: length, minlength and maxlength"
            raise InputError(f"cannot read the parameters of {uri}", remedy)
        lengths = {found[1]: found[2] for found in parameters if found}
        counts = f"{lengths.get('minlength', 1)}-{lengths.get('maxlength', '')}"
        text = text.replace("<1->", f"<{lengths.get('length', counts)}>")
    try:
        document = read_abnf(text, uri)
    except InputError as error:
        raise InputError(f"in {uri}, {error.problem}", error.remedy) from None
    document.mode = document.media_type = None
    return document
