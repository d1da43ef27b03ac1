"""Pretraining's batches. Each comes from the seed and its step number alone."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import tensorflow as tf

from resine.training.batches import Batch, make_batch
from resine.training.data.corpus import Corpus
from resine.training.data.mixing import pitch_example, sound_example
from resine.training.pretrain_config import PITCH, BatchKind, PretrainConfig

# Making audio costs as much as learning from it, so each part of a pitch batch serves three steps.
_REPLAY_STEPS = (0, 24, 72)


def batches(config: PretrainConfig, steps: range, corpus: Corpus) -> Iterator[Batch]:
    """The next batch is made while the current one trains."""
    if not steps:
        return
    feed = _Feed(config, corpus)
    with ThreadPoolExecutor(1) as pool:
        upcoming = pool.submit(feed.batch, steps[0])
        for step in steps[1:]:
            current, upcoming = upcoming, pool.submit(feed.batch, step)
            yield current.result()
        yield upcoming.result()


class _Feed:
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
        joined: Batch = tf.nest.map_structure(_join, *(self._parts[number] for number in numbers))
        return joined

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


def _join(*parts: np.ndarray) -> np.ndarray | None:
    return None if parts[0] is None else np.concatenate(parts)
