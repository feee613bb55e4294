"""The decoder's two attentions. Rows share their keys and values; nothing is padded or copied."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]

# Reordering sums lets them vectorize. The order is the same for a row in any batch.
kernel = njit(cache=True, fastmath=True, nogil=True)


# As a function of its own, it would be optimized one way when first compiled and another way in
# the cache, and a recording's scores would differ between the two.
@njit(inline="always", fastmath=True)
def _softmax(scores: Floats) -> None:
    peak, total = scores[0], np.float32(0)
    for t in range(len(scores)):
        peak = max(peak, scores[t])
    for t in range(len(scores)):
        # exp(x) = exp(x / 64)⁶⁴ by a short series: unlike a call to exp, it vectorizes.
        x = max(scores[t] - peak, np.float32(-40)) * np.float32(1 / 64)
        y = np.float32(1 / 6) + x * (np.float32(1 / 24) + x * np.float32(1 / 120))
        y = np.float32(1) + x * (np.float32(1) + x * (np.float32(1 / 2) + x * y))
        for _ in range(6):
            y *= y
        scores[t] = y
        total += y
    for t in range(len(scores)):
        scores[t] /= total


@kernel
def attend_to_tokens(queries: Floats, history: Floats, ancestry: Indices, gathered: Floats) -> None:
    """Self-attention. Row r sees `history[ancestry[r]]`, each a [key or value, head, size]."""
    rows, heads, size = queries.shape
    scale = np.float32(size**-0.5)
    scores = np.empty(ancestry.shape[1], np.float32)
    for row in range(rows):
        for head in range(heads):
            for t in range(len(scores)):
                key, score = history[ancestry[row, t], 0, head], np.float32(0)
                for i in range(size):
                    score += queries[row, head, i] * key[i]
                scores[t] = score * scale
            _softmax(scores)
            for t in range(len(scores)):
                value = history[ancestry[row, t], 1, head]
                for i in range(size):
                    gathered[row, head, i] += scores[t] * value[i]


@kernel
def attend_to_audio(
    queries: Floats, memory: Floats, starts: Indices, frames: Indices, gathered: Floats
) -> None:
    """Cross-attention. Row r's clip is a [key or value, head, size, frame] at `starts[r]`."""
    rows, heads, size = queries.shape
    scale = np.float32(size**-0.5)
    for row in range(rows):
        length = frames[row]
        scores = np.empty(length, np.float32)
        for head in range(heads):
            keys = starts[row] + head * size * length
            values = keys + heads * size * length
            for t in range(length):
                scores[t] = 0
            for i in range(size):
                query, key = queries[row, head, i] * scale, memory[keys + i * length :]
                for t in range(length):
                    scores[t] += query * key[t]
            _softmax(scores)
            for i in range(size):
                value, total = memory[values + i * length :], np.float32(0)
                for t in range(length):
                    total += scores[t] * value[t]
                gathered[row, head, i] = total
