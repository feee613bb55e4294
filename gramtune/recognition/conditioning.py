"""Brings every clip to the level and framing in which the speech models hear best."""

import numpy as np

from gramtune.recognition.audio import SAMPLE_RATE, Samples

FRAME = SAMPLE_RATE // 100
# Frames this far below the loudest are silence, unless they are this near to sound.
SILENCE_DB = 35
MARGIN_FRAMES = 12
PEAK = 0.3
# With no silence after a word, the models expect more, and repeat it: "no no no".
PADDING = (SAMPLE_RATE * 50 // 1000, SAMPLE_RATE * 170 // 1000)


def condition(clip: Samples) -> Samples:
    """The clip without its long silences, at one level, and padded."""
    frames = np.pad(clip - clip.mean(), (0, -len(clip) % FRAME)).reshape(-1, FRAME)
    energy = np.square(frames).sum(axis=1)
    loud = energy >= energy.max() * 10 ** (-SILENCE_DB / 10)
    near = np.convolve(loud, np.ones(2 * MARGIN_FRAMES + 1))[MARGIN_FRAMES:-MARGIN_FRAMES]
    sound = frames[near > 0].ravel()
    return np.pad(sound * (PEAK / max(float(np.abs(sound).max()), 1e-6)), PADDING)
