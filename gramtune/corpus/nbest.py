"""N-best lists that another engine logged, which stand in for the audio."""

import math
from typing import Any

from gramtune.corpus.fields import parse_json, parse_text
from gramtune.errors import InputError
from gramtune.schemas.records import NBest

# Engines round confidences, so 0 means "very small", and its log must stay finite.
MIN_CONFIDENCE = 1e-6
_SHAPE = 'Write a list such as [{"text": "yes", "confidence": 0.9}], or with a natural-log "score"'


def parse_nbest(key: str, value: Any) -> NBest:
    """Best first, with equal scores in the engine's order. An empty list is its "no match"."""
    entries = parse_json(key, value) if isinstance(value, str) else value
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise InputError(f"{key} is not a list of hypotheses", _SHAPE)
    for measure in ("score", "confidence"):
        if all("text" in entry and measure in entry for entry in entries):
            scored = [
                (parse_text(f"a text in {key}", entry["text"]), _log_score(measure, entry[measure]))
                for entry in entries
            ]
            return tuple(sorted(scored, key=lambda hypothesis: -hypothesis[1]))
    problem = f"in {key}, not all hypotheses have a text and a score, nor a text and a confidence"
    raise InputError(problem, _SHAPE)


def _log_score(measure: str, value: Any) -> float:
    is_number = type(value) in (int, float)
    if measure == "confidence":
        if not (is_number and 0 <= value <= 1):
            raise InputError(f"confidence cannot be {value!r:.60}", "Give a number from 0 to 1")
        return math.log(max(value, MIN_CONFIDENCE))
    if not (is_number and abs(value) < 1e300):
        raise InputError(f"score cannot be {value!r:.60}", "Give a finite natural logarithm")
    return float(value)
