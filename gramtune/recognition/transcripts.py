"""What a speech model says of one clip, before any graph gives it a meaning."""

from dataclasses import dataclass
from typing import NamedTuple


class Transcripts(NamedTuple):
    scores: dict[str, float]
    """The natural log of the model's probability of each text, given that something was said."""
    silence: float = 0.0
    """The model's probability that nothing was said."""

    @property
    def likeliest(self) -> str:
        return max(self.scores, key=self.scores.__getitem__, default="")


@dataclass(frozen=True)
class Search:
    """How much of a graph a search keeps after each token."""

    width: int
    """At most this many prefixes."""
    beam: float
    """None that is this many nats behind the best."""
    free_width: int
    """The width of the search that runs beside it, held to no graph."""
    lm_weight: float = 0.5


NARROW = Search(width=4, beam=6.0, free_width=1)
WIDE = Search(width=8, beam=8.0, free_width=4)
