"""One optimiser step at a time, with checkpoints."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from resine.core.errors import ModelError
from resine.core.grid import TimeGrid
from resine.files.atomic import replacing
from resine.models.autoencoder import Autoencoder
from resine.models.weights import assign_weights, named_weights, read_arrays
from resine.training.batches import Batch
from resine.training.objective import DEFAULT_WEIGHTS, Losses, compute_losses, total_loss

CHECKPOINT_VERSION = 1
_GRADIENT_NORM_LIMIT = 3.0


class Trainer:
    """Adam, with its own state for each network because not every batch reaches every network."""

    def __init__(
        self,
        model: Autoencoder,
        loss_weights: Mapping[str, float] = DEFAULT_WEIGHTS,
        max_harmonics: int = 200,
    ) -> None:
        self.model, self.loss_weights, self.max_harmonics = model, loss_weights, max_harmonics
        self.optimizers = {}
        for network in model.networks:
            optimizer = keras.optimizers.Adam(beta_2=0.99, global_clipnorm=_GRADIENT_NORM_LIMIT)
            optimizer.build(network.trainable_weights)
            self.optimizers[network.name] = optimizer
        self._compiled_step = tf.function(self._step)

    def step(
        self, batch: Batch, grid: TimeGrid, learning_rate: float, seed: int
    ) -> dict[str, float]:
        """Return each loss by name. A step that is not finite changes nothing and is "skipped"."""
        losses = self._compiled_step(batch, grid, tf.constant(learning_rate), tf.constant(seed))
        return {name: float(value) for name, value in losses.items()}

    def _step(
        self, batch: Batch, grid: TimeGrid, learning_rate: tf.Tensor, seed: tf.Tensor
    ) -> Losses:
        with tf.GradientTape() as tape:
            outputs = self.model.run(
                batch.pitch, batch.sound, grid, seed=seed, max_harmonics=self.max_harmonics
            )
            losses = compute_losses(batch, outputs, grid)
            total = total_loss(losses, self.loss_weights)
        gradients = tape.gradient(total, [net.trainable_weights for net in self.model.networks])
        finite = tf.math.is_finite(total + tf.linalg.global_norm(tf.nest.flatten(gradients)))
        if finite:
            for network, own in zip(self.model.networks, gradients, strict=True):
                pairs = [
                    (gradient, weight)
                    for gradient, weight in zip(own, network.trainable_weights, strict=True)
                    if gradient is not None
                ]
                if pairs:
                    self.optimizers[network.name].learning_rate.assign(learning_rate)
                    self.optimizers[network.name].apply_gradients(pairs)
        return losses | {"total": total, "skipped": 1 - tf.cast(finite, tf.float32)}

    def _state(self) -> dict[str, keras.Variable]:
        return named_weights(self.model) | {
            f"adam/{name}/{index}": variable
            for name, optimizer in self.optimizers.items()
            for index, variable in enumerate(optimizer.variables)
        }

    def save_checkpoint(self, path: Path, progress: Mapping[str, Any]) -> None:
        """Write the weights, the optimisers and the caller's JSON-ready `progress`."""
        arrays = {name: variable.numpy() for name, variable in self._state().items()}
        header = np.array(json.dumps({"format_version": CHECKPOINT_VERSION, "progress": progress}))
        with replacing(path) as partial, partial.open("wb") as file:
            np.savez(file, allow_pickle=False, header=header, **arrays)

    def load_checkpoint(self, path: Path) -> dict[str, Any]:
        """Restore what `save_checkpoint` wrote, and return its `progress`."""
        arrays = read_arrays(path)
        header = json.loads(str(arrays.pop("header", "{}")))
        if header.get("format_version") != CHECKPOINT_VERSION:
            raise ModelError(f"{path}: not a checkpoint that this version of Resine can read")
        assign_weights(self._state(), arrays, path)
        return dict(header["progress"])
