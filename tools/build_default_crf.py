"""Rebuild the shipped phone CRF from pass I's recognitions of synthesized telephone speech.

pip install ".[synthesis]" && python tools/build_default_crf.py
"""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pocketsphinx
from synthesis import VOICES, Voice, telephone

from gramtune.phonetics import dictionary
from gramtune.phonetics.crf_training import train_crf
from gramtune.phonetics.lexicon import Lexicon
from gramtune.phonetics.pairs import confusion_pairs
from gramtune.recognition.audio import SAMPLE_RATE
from gramtune.recognition.engines import load_engine
from gramtune.recognition.transcripts import WIDE

MODEL = Path(__file__).parents[1] / "gramtune/phonetics/data/default_crf.npz"
# The dictionary is American, and so are these voices.
AMERICAN_VOICES = [name for name in VOICES if name.startswith("en_US")]
WORDS = 1600
# Most of the dictionary is rare names, which callers seldom say and a voice may misread.
COMMONEST = 8000
# Speaking costs more than hearing, so each word is heard through three lines.
SNRS_DB = (6, 14, 24)
SEARCH = dataclasses.replace(WIDE, free_width=8)
PAUSE = SAMPLE_RATE * 15 // 100
# The paper's Table 1 is the independent check, so its words are not trained on.
TABLE_1 = ("information", "introduction", "reservation", "schedul")

Recognition = tuple[str, dict[str, float]]


def choose_words(rng: np.random.Generator) -> list[str]:
    """Common words with one pronunciation, so that the true phones are known."""
    unigrams = pocketsphinx.NGramModel.readfile(pocketsphinx.get_model_path("en-us/en-us.lm.bin"))
    common = sorted(dictionary.all_words(), key=lambda word: -unigrams.prob([word]))[:COMMONEST]
    plain = [
        word
        for word in common
        if len(dictionary.look_up(word)) == 1 and word.isalpha() and not word.startswith(TABLE_1)
    ]
    return [plain[index] for index in rng.permutation(len(plain))[:WORDS]]


def recognize_synthesized_words() -> Iterator[Recognition]:
    rng = np.random.default_rng(0)
    words = choose_words(rng)
    engine = load_engine("moonshine-tiny")
    for turn, name in enumerate(AMERICAN_VOICES):
        voice, said, clips = Voice(name), [], []
        for seed, word in enumerate(words[turn :: len(AMERICAN_VOICES)]):
            speed, pitch = rng.uniform(0.85, 1.1), rng.uniform(0.9, 1.1)
            speech = np.pad(voice.say(f"{word}.", speed=speed, pitch=pitch, seed=seed), PAUSE)
            said += [word] * len(SNRS_DB)
            clips += [telephone(speech, rng, snr_db) for snr_db in SNRS_DB]
        for word, heard in zip(said, engine.transcribe(clips, [], SEARCH), strict=True):
            yield word, heard.scores


def main() -> None:
    pairs = confusion_pairs(recognize_synthesized_words(), Lexicon())
    MODEL.write_bytes(train_crf(pairs, prior=None, most_pairs=len(pairs)).to_bytes())
    print(f"{MODEL}: trained on {len(pairs):,} pairs")


if __name__ == "__main__":
    main()
