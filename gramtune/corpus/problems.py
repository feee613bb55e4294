"""What makes a corpus misleading although each of its rows is well formed."""

from collections.abc import Iterator, Sequence

from gramtune.errors import InputError
from gramtune.schemas.records import SPLITS, Recording, Utterance


def corpus_problems(utterances: Sequence[Utterance], file: str | None = None) -> list[InputError]:
    """`file` is the manifest, for the messages."""
    return [
        *_repeated_recordings(utterances, file),
        *_speakers_in_both_splits(utterances, file),
        *_empty_splits(utterances, file),
    ]


def _repeated_recordings(utterances: Sequence[Utterance], file: str | None) -> Iterator[InputError]:
    firsts: dict[Recording, Utterance] = {}
    for utterance in utterances:
        if utterance.recording is None:
            continue
        first = firsts.setdefault(utterance.recording, utterance)
        if first is not utterance:
            problem = f"{utterance.audio_filepath} is also on line {first.line}"
            remedy = "Remove one row, or give each its own offset and duration"
            yield InputError(problem, remedy, file, utterance.line)


def _speakers_in_both_splits(
    utterances: Sequence[Utterance], file: str | None
) -> Iterator[InputError]:
    firsts: dict[str, Utterance] = {}
    reported = set()
    for utterance in utterances:
        speaker = utterance.speaker.casefold()
        first = firsts.setdefault(speaker, utterance)
        if first.split != utterance.split and speaker not in reported:
            reported.add(speaker)
            problem = (
                f"speaker {utterance.speaker} is in {utterance.split} here "
                f"and in {first.split} on line {first.line}"
            )
            remedy = "Keep each speaker in one split, or the test results will flatter"
            yield InputError(problem, remedy, file, utterance.line)


def _empty_splits(utterances: Sequence[Utterance], file: str | None) -> Iterator[InputError]:
    for split in SPLITS:
        rows = [utterance for utterance in utterances if utterance.split == split]
        if not rows:
            remedy = f'Add speakers, or set split to "{split}" on some speakers\' rows'
            yield InputError(f"the {split} split is empty", remedy, file)
        elif all(row.labelled and row.meaning is None for row in rows):
            remedy = "Fill in the meanings, or leave meaning out to have it parsed from text"
            yield InputError(f"no row of the {split} split has a concept", remedy, file)
