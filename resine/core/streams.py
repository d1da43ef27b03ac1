"""Several streams of sound side by side, whatever the lengths of their blocks."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np

from resine.core.audio import Audio

Piece = list[Audio]  # blocks of one length, such as a sound and its stems
Item = TypeVar("Item")


def in_step(*streams: Iterable[Audio]) -> Iterator[Piece]:
    """A block of each stream, all of one length. A stream that ends early goes on as silence."""
    for pieces in pieces_in_step(*(([block] for block in stream) for stream in streams)):
        yield [block for (block,) in pieces]


def pieces_in_step(*streams: Iterable[Piece]) -> Iterator[list[Piece]]:
    """`in_step` for streams that each hold several sounds."""
    sources = [filter(_length, stream) for stream in streams]
    held = [next(source) for source in sources]
    while lengths := [_length(piece) for piece in held if _length(piece)]:
        count = min(lengths)
        yield [[_first(block, count) for block in piece] for piece in held]
        rests = [[Audio(x.samples[:, count:], x.sample_rate) for x in piece] for piece in held]
        held = [
            rest if _length(rest) else next(source, rest)
            for rest, source in zip(rests, sources, strict=True)
        ]


def difference(blocks: Iterable[Audio], others: Iterable[Audio]) -> Iterator[Audio]:
    for block, other in in_step(blocks, others):
        yield Audio(block.samples - other.samples, block.sample_rate)


def copies_of(items: Iterable[Item], count: int) -> list[Iterator[Item]]:
    """Like `itertools.tee`, which keeps dozens of items alive after all have read them."""
    source, queues = iter(items), [deque[Item]() for _ in range(count)]

    def copy(own: deque[Item]) -> Iterator[Item]:
        while True:
            if not own:
                try:
                    item = next(source)
                except StopIteration:
                    return
                for queue in queues:
                    queue.append(item)
                del item
            yield own.popleft()

    return [copy(queue) for queue in queues]


def _length(piece: Piece) -> int:
    return piece[0].sample_count


def _first(block: Audio, count: int) -> Audio:
    if block.sample_count:
        return Audio(block.samples[:, :count], block.sample_rate)
    return Audio(np.zeros((block.channel_count, count), np.float32), block.sample_rate)
