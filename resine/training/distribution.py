"""Sharing each training step among GPUs and machines, with `tf.distribute`.

Every process keeps its own weights and optimiser. They stay equal because all start alike and
apply the same mean gradient.
"""

import json
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from resine.core.errors import OptionError


class Replicas:
    """The devices that train together, as one of the processes sees them."""

    def __init__(
        self, strategy: tf.distribute.Strategy | None = None, worker: int = 0, workers: int = 1
    ) -> None:
        self.strategy, self.worker, self.workers = strategy, worker, workers
        self.count = strategy.num_replicas_in_sync if strategy else 1
        self._own = len(strategy.extended.worker_devices) if strategy else 1
        self._mean = self.averaging(tf.identity)

    @property
    def is_chief(self) -> bool:
        """The chief reads the recordings, keeps the time and writes every file."""
        return self.worker == 0

    @property
    def description(self) -> str:
        gpus = len(tf.config.list_logical_devices("GPU"))
        devices = f"{gpus} GPU{'s' * (gpus > 1)}" if gpus else "the CPU"
        return devices if self.workers == 1 else f"{self.workers} workers; this one uses {devices}"

    def own_batches(self, batch_count: int) -> list[int]:
        """Which of a step's batches this process computes, in the order its devices take them."""
        if batch_count % self.count:
            raise OptionError(
                f"{batch_count} batches per step cannot be shared among {self.count} devices"
            )
        return [i for i in range(batch_count) if i % self.count // self._own == self.worker]

    def averaging(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Compile `function(item, *shared)` into `mean(own items, *shared)` over all processes."""
        strategy = self.strategy

        @tf.function(autograph=False)
        def one_round(items: Sequence[Any], *shared: Any) -> Any:
            if strategy is None:
                return function(items[0], *shared)

            def on_device(item: Any) -> Any:
                result = function(item, *shared)
                return tf.distribute.get_replica_context().all_reduce("MEAN", result)

            spread = strategy.experimental_distribute_values_from_function(
                lambda context: items[context.replica_id_in_sync_group % self._own]
            )
            return strategy.experimental_local_results(strategy.run(on_device, (spread,)))[0]

        def mean(items: Sequence[Any], *shared: Any) -> Any:
            starts = range(0, len(items), self._own)
            rounds = [one_round(items[start : start + self._own], *shared) for start in starts]
            if len(rounds) == 1:
                return rounds[0]
            return tf.nest.map_structure(lambda *parts: tf.add_n(parts) / len(parts), *rounds)

        return mean

    def total(self, *values: float) -> list[float]:
        """Each value summed over the processes; returns once all of them have called it."""
        if self.workers == 1:
            return list(values)
        mean = self._mean([np.array(values, np.float64)] * self._own)
        return list((mean.numpy() * self.workers).round(9).tolist())

    def from_chief(self, *values: float) -> list[float]:
        return self.total(*(value if self.is_chief else 0.0 for value in values))


def find_replicas() -> Replicas:
    """The cluster in `TF_CONFIG`, or else this machine's GPUs. Call before any TensorFlow op."""
    gpus = tf.config.list_physical_devices("GPU")
    for gpu in gpus:
        tf.config.experimental.set_memory_growth(gpu, True)
    worker, workers = _place_in_cluster()
    if workers > 1:
        return Replicas(tf.distribute.MultiWorkerMirroredStrategy(), worker, workers)
    return Replicas(tf.distribute.MirroredStrategy() if len(gpus) > 1 else None)


def _place_in_cluster() -> tuple[int, int]:
    try:
        config = json.loads(os.environ.get("TF_CONFIG") or "{}")
        if not config:
            return 0, 1
        index, addresses = config["task"]["index"], config["cluster"]["worker"]
        if set(config["cluster"]) == {"worker"} == {config["task"]["type"]} and (
            isinstance(addresses, list) and index in range(len(addresses))
        ):
            return index, len(addresses)
    except (ValueError, KeyError, TypeError):
        pass
    raise OptionError(
        'TF_CONFIG must have the form {"cluster": {"worker": ["HOST:PORT", ...]}, '
        '"task": {"type": "worker", "index": 0}}'
    )
