"""Adapting the encoders to unlabelled recordings, mixed with synthetic audio that has labels."""

from functools import cached_property
from pathlib import Path

import numpy as np
import tensorflow as tf

from resine.core.grid import TimeGrid
from resine.models.saving import copy_model, load_autoencoder, save_model
from resine.pretrained.folder import ModelFolder
from resine.training.batches import Batch, make_batch
from resine.training.data.corpus import Corpus
from resine.training.data.example import Example
from resine.training.data.mixing import pitch_example, sound_example
from resine.training.data.randomness import rms
from resine.training.distribution import Replicas
from resine.training.pretrain_config import PITCH
from resine.training.recordings.collection import SPAN_FRAMES, Collection
from resine.training.stages.stage import Phase, Score, compare, frames_grid, in_a_row
from resine.training.trainer import Trainer

_EXCERPT_FRAMES = 100
_REAL_EXAMPLES = 3
# The pitch rests on these three networks, and on training material that is not at hand here.
_PACES = {"pitch": 0.02, "refiner": 0.01, "sinusoids": 0.2}
_PITCH_CHECK_EXAMPLES = 16
_PITCH_TOLERANCE = 0.01


class EncoderStage:
    name = "encoders"

    def __init__(self, recordings: Collection, start: ModelFolder, replicas: Replicas) -> None:
        self.recordings, self.start = recordings, start
        self.model = load_autoencoder(start.path)
        self.learner = Trainer(self.model, replicas=replicas, paces=_PACES)
        self.grid = frames_grid(_EXCERPT_FRAMES, recordings.sample_rate)
        self.phases = (Phase("adapting", self.grid, 1e-3, 150, compile_s=12),)
        self._span_grid = frames_grid(SPAN_FRAMES, recordings.sample_rate)
        self._rebuild = tf.function(self._both_stages, autograph=False)
        self._find_f0 = tf.function(self._f0_hz, autograph=False)
        self._first_accuracy = self._pitch_accuracy() if replicas.is_chief else 0.0

    def batch(self, phase: Phase, rng: np.random.Generator) -> Batch:
        spans = [self.recordings.draw(rng, _EXCERPT_FRAMES) for _ in range(_REAL_EXAMPLES)]
        real = [Example.unlabelled(self.recordings.samples(s, self.grid), self.grid) for s in spans]
        synthetic = (sound_example if rng.random() < 0.6 else pitch_example)(
            rng, self.grid, Corpus()
        )
        return make_batch(rng, [*real, synthetic], self.grid, self.model.config.sinusoid_slots)

    def score(self) -> Score:
        """The mean of both modes' distances. The copy is harmonic mode's, which is the default."""
        spans, grid = self.recordings.held_out, self._span_grid
        rng, slots, rows = np.random.default_rng(0), self.model.config.sinusoid_slots, []
        # In pairs: oneDNN convolves a batch of one with reference code, a hundred times slower.
        for first in range(0, len(spans), 2):
            pair = [self.recordings.samples(span, grid) for span in spans[first : first + 2]]
            examples = [Example.unlabelled(pair[index], grid) for index in (0, -1)]
            copies = self._rebuild(make_batch(rng, examples, grid, slots))
            for index, samples in enumerate(pair):
                rows.append([samples, *(rms(samples) * copy.numpy()[index] for copy in copies)])
        original, harmonic, sinusoidal = (
            in_a_row(column, [span.stop - span.start for span in spans], grid.sample_rate)
            for column in zip(*rows, strict=True)
        )
        distances_db = [compare(original, copy).distance_db for copy in (harmonic, sinusoidal)]
        return Score(float(np.mean(distances_db)), original, harmonic, self.fault())

    def fault(self) -> str | None:
        forgot = self._pitch_accuracy() < self._first_accuracy - _PITCH_TOLERANCE
        return "the pitch of other sounds has become less accurate" if forgot else None

    def save(self, folder: Path, *, improved: bool) -> None:
        if improved:
            save_model(self.model, folder)
        else:
            copy_model(self.start, folder)

    def _both_stages(self, batch: Batch) -> tuple[tf.Tensor, tf.Tensor]:
        outputs = self.model.run(batch.pitch, batch.sound, self._span_grid)
        assert outputs.harmonic_sound and outputs.sinusoidal_sound
        return outputs.harmonic_sound.audio, outputs.sinusoidal_sound.audio

    def _f0_hz(self, batch: Batch, grid: TimeGrid) -> tf.Tensor:
        pitch = self.model.run(batch.pitch, None, grid).pitch
        assert pitch is not None
        return pitch.f0_hz

    @cached_property
    def _pitch_check(self) -> Batch:
        rng = np.random.default_rng(0)
        examples = [pitch_example(rng, PITCH.grid, Corpus()) for _ in range(_PITCH_CHECK_EXAMPLES)]
        return make_batch(rng, examples, PITCH.grid, None)

    def _pitch_accuracy(self) -> float:
        """The share of voiced frames within 50 cents, in held-out synthetic audio."""
        truth = self._pitch_check.truth
        cents = 1200 * np.log2(self._find_f0(self._pitch_check, PITCH.grid).numpy() / truth.f0_hz)
        return float(np.average(np.abs(cents) < 50, weights=truth.voiced * truth.pitch_weights))
