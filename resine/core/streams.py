"""Several streams of sound side by side, whatever the lengths of their blocks."""

from collections.abc import Iterable, Iterator

import numpy as np

from resine.core.audio import Audio


def in_step(*streams: Iterable[Audio]) -> Iterator[list[Audio]]:
    """A block of each stream, all of one length. A stream that ends early goes on as silence."""
    sources = [(block for block in stream if block.sample_count) for stream in streams]
    held = [next(source) for source in sources]
    while any(block.sample_count for block in held):
        count = min(block.sample_count for block in held if block.sample_count)
        yield [_first(block, count) for block in held]
        rests = [Audio(block.samples[:, count:], block.sample_rate) for block in held]
        held = [
            rest if rest.sample_count else next(source, rest)
            for rest, source in zip(rests, sources, strict=True)
        ]


def _first(block: Audio, count: int) -> Audio:
    silence = np.zeros((block.channel_count, count), np.float32)
    return Audio(block.samples[:, :count] if block.sample_count else silence, block.sample_rate)


def difference(blocks: Iterable[Audio], others: Iterable[Audio]) -> Iterator[Audio]:
    for block, other in in_step(blocks, others):
        yield Audio(block.samples - other.samples, block.sample_rate)
