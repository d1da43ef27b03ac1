"""Music without a singer: recordings, MIDI files, and random arrangements."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import cycle
from pathlib import Path

import mido
import numpy as np

from resine.core.audio import Audio
from resine.dsp.pitch.salience import PITCH_SAMPLE_RATE, at_pitch_rate
from resine.files.discovery import find_files
from resine.files.reading import load_audio
from resine.training.data import soundfont
from resine.training.data.example import Clip
from resine.training.data.randomness import rms
from resine.training.data.sources import unlabelled

_SCORE_S = 70.0  # from the start of each MIDI file
_PIECES_AT_ONCE = 20
_TICKS_PER_S = 1000  # at MIDI's default of two beats a second

Backing = tuple[Clip, Clip]  # the middle and the side of its stereo


def paired(clips: list[Clip]) -> list[Backing]:
    return list(zip(clips[::2], clips[1::2], strict=True))


def recorded(folders: Sequence[str]) -> Iterator[Clip]:
    for folder in folders:
        for path in find_files(Path(folder)):
            yield from _middle_and_side(load_audio(path))


def played_scores(folders: Sequence[str], fonts: Sequence[str]) -> Iterator[Clip]:
    for folder in folders:
        paths = find_files(Path(folder), accepts=lambda path: path.suffix.lower() == ".mid")
        for path, font in zip(paths, cycle(fonts), strict=False):
            yield from _played([mido.MidiFile(path, clip=True)], font)


def played_pieces(
    compose: Callable[[np.random.Generator], mido.MidiFile],
    count: int,
    fonts: Sequence[str],
    seed: int,
) -> Iterator[Clip]:
    rng = np.random.default_rng(seed)
    for _, font in zip(range(0, count, _PIECES_AT_ONCE), cycle(fonts), strict=False):
        yield from _played([compose(rng) for _ in range(min(count, _PIECES_AT_ONCE))], font)


def _played(pieces: Iterable[mido.MidiFile], font: str) -> Iterator[Clip]:
    """End to end, since loading a soundfont takes longer than playing a piece."""
    track, now_s, last_tick = mido.MidiTrack(), 0.0, 0
    for piece in pieces:
        end_s = now_s + _SCORE_S
        for message in piece:
            if (now_s := min(now_s + message.time, end_s)) == end_s:
                break
            if not message.is_meta:
                tick = round(now_s * _TICKS_PER_S)
                track.append(message.copy(time=tick - last_tick))
                last_tick = tick
        track += [mido.Message("control_change", channel=c, control=123) for c in range(16)]
    midi = mido.MidiFile(ticks_per_beat=_TICKS_PER_S // 2, tracks=[track])
    return _middle_and_side(soundfont.play_midi(Path(font), midi, PITCH_SAMPLE_RATE, dry=False))


def _middle_and_side(audio: Audio) -> Iterator[Clip]:
    left, right = at_pitch_rate(audio.samples[[0, -1]], audio.sample_rate)
    gain = 0.1 / rms(left + right)
    for samples in (left + right, left - right):
        yield unlabelled(Audio(gain * samples, PITCH_SAMPLE_RATE))
