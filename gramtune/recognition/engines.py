"""The speech models that can serve as a pass, behind one interface."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Protocol

from gramtune.recognition.audio import SAMPLE_RATE, Samples
from gramtune.recognition.conditioning import condition
from gramtune.recognition.models import POCKETSPHINX
from gramtune.recognition.moonshine.checkpoint import rebuilt
from gramtune.recognition.moonshine.model import Moonshine
from gramtune.recognition.prefixes import tree_of
from gramtune.recognition.respelling import respelt
from gramtune.recognition.search import search_clips
from gramtune.recognition.transcripts import Search, Transcripts
from gramtune.recognition.walker import Walker

# Enough rows to keep the matrix products efficient, in about 50 MB of keys and values.
BATCH_SAMPLES = 40 * SAMPLE_RATE


class Engine(Protocol):
    def transcribe(
        self, clips: Sequence[Samples], graphs: Sequence[Walker], search: Search
    ) -> list[Transcripts]:
        """For each 16 kHz clip, the texts found by searching each graph, and none."""


class MoonshineEngine:
    def __init__(self, model: str) -> None:
        self._model = Moonshine(rebuilt(model))

    def transcribe(
        self, clips: Sequence[Samples], graphs: Sequence[Walker], search: Search
    ) -> list[Transcripts]:
        trees = [tree_of(graph, self._model.pieces) for graph in graphs]
        return [
            respelt(transcripts, graphs)
            for batch in _batches(map(condition, clips))
            for transcripts in search_clips(self._model, batch, trees, search)
        ]


def _batches(clips: Iterator[Samples]) -> Iterator[list[Samples]]:
    batch: list[Samples] = []
    for clip in clips:
        batch.append(clip)
        if sum(map(len, batch)) >= BATCH_SAMPLES:
            yield batch
            batch = []
    if batch:
        yield batch


@cache
def load_engine(name: str) -> Engine:
    """One for each process. `name` is a published model's, or a folder."""
    if name == POCKETSPHINX:
        from gramtune.recognition.pocketsphinx_engine import PocketSphinxEngine

        return PocketSphinxEngine()
    return MoonshineEngine(name)
