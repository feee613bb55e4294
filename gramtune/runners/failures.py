"""Finding a worker's own error in what a runner reports.

Beam carries a failure to the launcher only as the text of its traceback.
"""

import builtins
import re
import traceback

from gramtune.errors import GramtuneError, InputError

# The error after the last frame, up to any Java frames. Beam rewraps some in a RuntimeError.
_LAST_ERROR = re.compile(
    r'.*\n  File "[^\n]*\n(?: [^\n]*\n)*(?:RuntimeError: )?'
    r"(?P<type>[\w.]+)(?:: (?P<message>.*?))?(?: \[while running '[^\n]*'\])?\s*(?:\n\tat .*)?",
    re.DOTALL,
)
_STEP = re.compile(r" \[while running '[^\n]*'\]")


def users_error(failure: Exception) -> GramtuneError | None:
    """The error to show, if the user can mend its cause. None for a bug: that needs its trace."""
    last = _LAST_ERROR.fullmatch("".join(traceback.format_exception(failure)))
    if last is None:
        return None
    kind, message = _error_types().get(last["type"]), _STEP.sub("", last["message"] or "")
    if kind is None:
        return None
    if issubclass(kind, InputError):
        problem, _, remedy = message.removesuffix(".").rpartition(". ")
        return InputError(problem, remedy)
    if issubclass(kind, GramtuneError):
        return GramtuneError(message)
    return GramtuneError(f"The job failed: {message or 'out of memory'}.")


def _error_types() -> dict[str, type]:
    """By the names that tracebacks give them."""
    types: dict[str, type] = {
        name: kind
        for name, kind in vars(builtins).items()
        if isinstance(kind, type) and issubclass(kind, OSError | MemoryError)
    }
    ours = [GramtuneError]
    for own in ours:
        types[f"{own.__module__}.{own.__qualname__}"] = own
        ours += own.__subclasses__()
    return types
