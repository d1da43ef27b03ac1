"""A sound together with its stems, which sum to it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from resine.core.analysis import Analysis
from resine.core.audio import Audio
from resine.core.parts import Part
from resine.core.streams import Piece, copies_of, pieces_in_step
from resine.inference.render import render_chunks


def plain_pieces(blocks: Iterable[Audio], names: Sequence[str], part: Part) -> Iterator[Piece]:
    """Samples that were not analysed: all of them are in the stem of their `part`."""
    return (_piece(block, {part: block.samples}, names) for block in blocks)


def rendered_pieces(
    chunks: Iterable[Analysis], names: Sequence[str], part: Part, harmony_count: int
) -> Iterator[Piece]:
    """A harmony voice that has a stem of its own is left out of the other stems."""
    numbers = [n for n in range(1, harmony_count + 1) if f"harmony{n}" in names]
    whole, *copies = copies_of(chunks, 1 + len(numbers))
    voices = [_voice(each, n, harmony_count) for each, n in zip(copies, numbers, strict=True)]
    for stems, *added in zip(*map(render_chunks, [whole, *voices]), strict=True):
        sound = stems.mix()
        found = {f"harmony{n}": x.tonal.samples for n, x in zip(numbers, added, strict=True)}
        harmony = sum(found.values())
        found |= {"tonal": stems.tonal.samples - harmony, "noise": stems.noise.samples}
        yield _piece(sound, found | {part: sound.samples - harmony}, names)


def mixed_pieces(lead: Iterable[Piece], backing: Iterable[Piece]) -> Iterator[Piece]:
    """The sums, stem by stem. A mono part lies in the middle of one that has become stereo."""
    for pieces in pieces_in_step(lead, backing):
        yield [Audio(a.samples + b.samples, a.sample_rate) for a, b in zip(*pieces, strict=True)]


def _piece(sound: Audio, stems: Mapping[str, np.ndarray], names: Sequence[str]) -> Piece:
    chosen = (stems[name] if name in stems else np.zeros_like(sound.samples) for name in names)
    return [sound, *(Audio(samples, sound.sample_rate) for samples in chosen)]


def _voice(chunks: Iterable[Analysis], number: int, harmony_count: int) -> Iterator[Analysis]:
    """A harmony adds a copy of all of the melody's voices for each interval."""
    for chunk in chunks:
        size = len(chunk.voices) // (1 + harmony_count)
        yield replace(chunk, voices=chunk.voices[number * size :][:size])
