"""Pretraining's batches. Each comes from the seed and its step number alone."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from typing import Any, TypeVar

import numpy as np

from resine.training.batches import Batch, combined, make_batch
from resine.training.data.corpus import Corpus
from resine.training.data.mixing import pitch_example, sound_example
from resine.training.pretrain_config import PITCH, BatchKind, PretrainConfig

# Making audio costs as much as learning from it, so each part of a pitch batch serves three steps.
_REPLAY_STEPS = (0, 24, 72)

Made = TypeVar("Made")


def prefetched(make: Callable[[int], Made], steps: Iterable[int]) -> Iterator[Made]:
    """`make` of each step. The next is made on a thread while the current one trains."""
    with ThreadPoolExecutor(1) as pool:
        futures = chain((pool.submit(make, step) for step in steps), [None])
        yield from (current.result() for current, _ in pairwise(futures) if current)


class Feed:
    def __init__(self, config: PretrainConfig, corpus: Corpus) -> None:
        self.config, self.corpus = config, corpus
        self._parts: dict[int, Batch] = {}

    def batch(self, step: int) -> Batch:
        kind = self.config.batch_kind(step)
        if kind.slots is not None:
            return self._draw(step, kind, kind.size)
        self._parts = {number: part for number, part in self._parts.items() if number >= step}
        numbers = [step + later for later in _REPLAY_STEPS]
        for number in set(numbers) - self._parts.keys():
            self._parts[number] = self._draw(number, kind, kind.size // len(numbers))
        return combined(np.concatenate, [self._parts[number] for number in numbers])

    def _draw(self, number: int, kind: BatchKind, size: int) -> Batch:
        rng = np.random.default_rng([self.config.seed, number])
        draw = pitch_example if kind.slots is None else sound_example
        examples = [draw(rng, kind.grid, self.corpus) for _ in range(size)]
        batch = make_batch(rng, examples, kind.grid, kind.slots)
        # Each second of audio counts the same towards the pitch, however short its batch.
        share = np.float32(kind.duration_s / PITCH.duration_s)

        def scaled(labels: Any) -> Any:
            names = [name for name in labels._fields if name.endswith("_weights")]
            return labels._replace(**{name: share * getattr(labels, name) for name in names})

        return batch._replace(truth=scaled(batch.truth), own=scaled(batch.own))
