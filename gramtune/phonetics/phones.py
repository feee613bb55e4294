"""The 39 stressless ARPAbet phones, and how far apart they are in the mouth."""

import functools
import math

Pronunciation = tuple[str, ...]

# Tongue height (0 is high) and backness (0 is front) at the vowel's start and at its end.
_VOWELS = {
    "IY": (0.0, 0.0, 0.0, 0.0),
    "IH": (0.25, 0.2, 0.25, 0.2),
    "EY": (0.45, 0.05, 0.15, 0.05),
    "EH": (0.6, 0.15, 0.6, 0.15),
    "AE": (0.9, 0.2, 0.9, 0.2),
    "AH": (0.6, 0.6, 0.6, 0.6),
    "ER": (0.4, 0.55, 0.3, 0.55),
    "AA": (1.0, 0.8, 1.0, 0.8),
    "AO": (0.75, 1.0, 0.75, 1.0),
    "OW": (0.5, 0.95, 0.2, 0.95),
    "UH": (0.25, 0.8, 0.25, 0.8),
    "UW": (0.0, 0.9, 0.0, 0.9),
    "AY": (1.0, 0.6, 0.3, 0.15),
    "AW": (1.0, 0.5, 0.35, 0.9),
    "OY": (0.65, 1.0, 0.25, 0.15),
}
# Place (0 is the lips, 1 the glottis), manner and voicing.
_CONSONANTS = {
    "P": (0.0, "stop", False),
    "B": (0.0, "stop", True),
    "T": (0.4, "stop", False),
    "D": (0.4, "stop", True),
    "K": (0.8, "stop", False),
    "G": (0.8, "stop", True),
    "CH": (0.55, "affricate", False),
    "JH": (0.55, "affricate", True),
    "F": (0.1, "fricative", False),
    "V": (0.1, "fricative", True),
    "TH": (0.25, "fricative", False),
    "DH": (0.25, "fricative", True),
    "S": (0.4, "fricative", False),
    "Z": (0.4, "fricative", True),
    "SH": (0.55, "fricative", False),
    "ZH": (0.55, "fricative", True),
    "HH": (1.0, "fricative", False),
    "M": (0.0, "nasal", True),
    "N": (0.4, "nasal", True),
    "NG": (0.8, "nasal", True),
    "W": (0.0, "approximant", True),
    "L": (0.4, "approximant", True),
    "R": (0.5, "approximant", True),
    "Y": (0.7, "approximant", True),
}
# A glide is nearly its vowel.
_GLIDES = ({"R", "ER"}, {"W", "UW"}, {"Y", "IY"})

PHONES = tuple(sorted(_VOWELS | _CONSONANTS))
PHONE_INDEX = {phone: index for index, phone in enumerate(PHONES)}


@functools.cache
def articulatory_distance(first: str, second: str) -> float:
    """0 for the same phone, about 0.5 for neighbours, 1 for a vowel against a consonant."""
    if first == second:
        return 0.0
    if first in _VOWELS and second in _VOWELS:
        return 0.35 + 0.25 * math.dist(_VOWELS[first], _VOWELS[second])
    if first in _CONSONANTS and second in _CONSONANTS:
        place, manner, voiced = _CONSONANTS[first]
        other_place, other_manner, other_voiced = _CONSONANTS[second]
        return (
            0.35
            + 0.2 * abs(place - other_place)
            + 0.2 * (manner != other_manner)
            + 0.15 * (voiced != other_voiced)
        )
    return 0.5 if {first, second} in _GLIDES else 1.0
