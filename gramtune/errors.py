"""The errors that a user can fix. The command line prints them without a traceback."""

from dataclasses import dataclass


class GramtuneError(Exception):
    """A job could not be done, for a reason that the message gives."""


@dataclass
class InputError(GramtuneError):
    """Something is wrong with what the user brought."""

    problem: str
    remedy: str
    file: str | None = None
    line: int | None = None

    def __post_init__(self) -> None:
        # Pickling, as between Beam's workers, rebuilds an exception from its `args`.
        super().__init__(self.problem, self.remedy, self.file, self.line)

    def __hash__(self) -> int:
        return hash(self.args)

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        return f"{place}{': ' if place else ''}{self.problem}. {self.remedy}."
