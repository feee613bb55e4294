"""Moonshine as a scorer of next tokens."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.lib.stride_tricks import sliding_window_view

from gramtune.recognition.moonshine.attention import (
    Floats,
    Indices,
    attend_to_audio,
    attend_to_tokens,
)
from gramtune.recognition.pieces import Pieces

# (kernel, stride) of the three convolutions, and the samples that make one frame.
CONVOLUTIONS = (127, 64), (7, 3), (3, 2)
SHORTEST_CLIP = 895


@cache
def _share_one_arena() -> None:
    """With a pool of its own, each of our many sessions would hoard its largest batch."""
    cpu = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    onnxruntime.create_and_register_allocator(cpu, onnxruntime.OrtArenaCfg({}))


def _session(file: Path) -> onnxruntime.InferenceSession:
    _share_one_arena()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Beam gives each core its own worker.
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # Shapes change with every call.
    options.add_session_config_entry("session.use_env_allocators", "1")
    return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])


def _taps(length: int, kernel: int, stride: int) -> Indices:
    return np.arange(0, length - kernel + 1, stride)[:, None] + np.arange(kernel)


class Moonshine:
    def __init__(self, folder: Path) -> None:
        shape = json.loads((folder / "shape.json").read_bytes())
        self.pieces = Pieces(tuple(shape["pieces"]))
        self.layers: int = shape["layers"]
        self.heads: int = shape["heads"]
        self.frequencies = np.array(shape["frequencies"], np.float32)
        self.embeddings: Floats = np.load(folder / "embeddings.npy", mmap_mode="r")
        self.encoder = _session(folder / "encoder.onnx")
        self.stages = [_session(folder / f"decoder-{n}.onnx") for n in range(2 * self.layers + 1)]

    def listen(self, clips: Sequence[Floats]) -> "Decoding":
        return Decoding(self, [self._encode(clip) for clip in clips])

    def _encode(self, clip: Floats) -> Floats:
        clip = np.pad(clip, (0, max(0, SHORTEST_CLIP - len(clip))))
        (kernel, stride), second, third = CONVOLUTIONS
        windows = sliding_window_view(clip, kernel)[::stride].copy()
        conv2 = _taps(len(windows), *second)
        conv3 = _taps(len(conv2), *third)
        angles = np.arange(len(conv3), dtype=np.float32)[:, None] * self.frequencies
        rotation = {"cos": np.cos(angles), "sin": np.sin(angles)}
        feed = {"windows": windows, "conv2": conv2, "conv3": conv3, **rotation}
        memory: Floats = self.encoder.run(None, feed)[0]
        return memory


class Decoding:
    """A tree of token prefixes for each clip of a batch, grown one level at a time.

    A row is a leaf. Each call gives, for every new row, the log probability of each next token.
    """

    def __init__(self, model: Moonshine, memories: list[Floats]) -> None:
        self._model = model
        self._width = model.embeddings.shape[1]
        self._frames = np.array([memory.shape[1] for memory in memories])
        self._starts = 2 * self._width * (np.cumsum(self._frames) - self._frames)
        self._memory = np.hstack([memory.reshape(model.layers, -1) for memory in memories])
        self._mean_values = np.array([memory[-self._width :].mean(axis=1) for memory in memories])
        self._clips = np.arange(len(memories))
        self._ancestry = np.empty((len(memories), 0), np.int64)
        node = (2, model.heads, self._width // model.heads)
        self._history = np.empty((model.layers, 0, *node), np.float32)
        self._nodes = 0

    def begin(self) -> tuple[Floats, Floats]:
        """One row for each clip, and the clip's embedding."""
        start_of_text = len(self._model.embeddings) - 1
        rows = self.extend(self._clips, np.full_like(self._clips, start_of_text))
        return rows, np.hstack([self._stream, self._mean_values])

    def extend(self, parents: Indices, tokens: Indices) -> Floats:
        """Replace the rows by these children of theirs."""
        model, rows = self._model, len(tokens)
        self._clips = self._clips[parents]
        self._ancestry = self._ancestry[parents]
        nodes = self._allocate(rows)
        angles = self._ancestry.shape[1] * model.frequencies
        rotation = np.exp(1j * angles).astype(np.complex64)
        self._ancestry = np.column_stack([self._ancestry, nodes])
        starts, frames = self._starts[self._clips], self._frames[self._clips]
        stages = iter(model.stages)

        feed = {"stream": np.asarray(model.embeddings[tokens])}
        for history, memory in zip(self._history, self._memory, strict=True):
            stream, qkv = next(stages).run(None, feed)
            qkv = qkv.reshape(rows, 3, model.heads, -1)
            qkv.view(np.complex64)[:, :2, :, : len(rotation)] *= rotation
            history[nodes] = qkv[:, 1:]
            queries = qkv[:, 0].copy()
            gathered = np.zeros_like(queries)
            attend_to_tokens(queries, history, self._ancestry, gathered)

            feed = {"stream": stream, "gathered": gathered.reshape(rows, -1)}
            feed["stream"], queries = next(stages).run(None, feed)
            attend_to_audio(queries.reshape(gathered.shape), memory, starts, frames, gathered)
        self._stream = feed["stream"]
        log_probabilities: Floats = next(stages).run(None, feed)[0]
        return log_probabilities

    def _allocate(self, rows: int) -> Indices:
        """Room for new nodes. When it runs out, only the rows' ancestors are kept."""
        if self._nodes + rows > self._history.shape[1]:
            alive, renumbered = np.unique(self._ancestry, return_inverse=True)
            layers, _, *node = self._history.shape
            history = np.empty((layers, 2 * len(alive) + 8 * rows, *node), np.float32)
            history[:, : len(alive)] = self._history[:, alive]
            self._history, self._nodes = history, len(alive)
            self._ancestry = renumbered.reshape(self._ancestry.shape)
        self._nodes += rows
        return np.arange(self._nodes - rows, self._nodes)
