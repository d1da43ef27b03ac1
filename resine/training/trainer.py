"""Training the autoencoder, one optimiser step at a time."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from resine.core.grid import TimeGrid
from resine.models.autoencoder import Autoencoder
from resine.training.batches import Batch
from resine.training.learner import Learner
from resine.training.objective import Losses, compute_losses, refiner_losses, total_loss
from resine.training.switches import DEFAULT_WEIGHTS
from resine.training.tracks import TrackBatch


class Trainer(Learner):
    """A learner whose kind of batch is the batch's `TimeGrid`, or None for a `TrackBatch`."""

    def __init__(
        self,
        model: Autoencoder,
        loss_weights: Mapping[str, float] = DEFAULT_WEIGHTS,
        max_harmonics: int = 200,
        **options: Any,
    ) -> None:
        super().__init__(model.networks, **options)
        self.model, self.loss_weights, self.max_harmonics = model, loss_weights, max_harmonics

    def losses(self, batch: Batch | TrackBatch, kind: TimeGrid | None, seed: tf.Tensor) -> Losses:
        if isinstance(batch, TrackBatch):
            assert self.model.harmonic_encoder is not None
            found = self.model.harmonic_encoder.refiner(batch.features, batch.readings_cents)
            losses = refiner_losses(
                found["shift_cents"] - batch.true_shift_cents,
                batch.voicing_logits + found["voicing_shift"],
                batch,
            )
        else:
            assert kind is not None
            outputs = self.model.run(
                batch.pitch, batch.sound, kind, seed=seed, max_harmonics=self.max_harmonics
            )
            losses = compute_losses(batch, outputs, kind)
        return losses | {"total": total_loss(losses, self.loss_weights)}
