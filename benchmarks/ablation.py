"""What each family of losses buys in a short run, with labels and without.

    python benchmarks/ablation.py RECORDINGS [--steps N] [--seeds N]

Every run of a seed starts from the same random weights and hears the same synthetic audio. It is
then scored on excerpts of RECORDINGS, where NAME.f0.csv beside a recording holds its pitch labels.
Each cell is the mean over the seeds, and half their range.
"""

import argparse
import math
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from compare import Clip, in_pink_noise, pitch_cell, read_clips, sound_cell

import resine
from resine.core.analysis import Mode
from resine.inference.model import Model
from resine.training.runtime import start_tensorflow

start_tensorflow(threads=1)

import tensorflow as tf  # noqa: E402

from resine.core.config import ModelConfig  # noqa: E402
from resine.models.autoencoder import Autoencoder  # noqa: E402
from resine.models.saving import save_model  # noqa: E402
from resine.training.batches import Batch, make_batch  # noqa: E402
from resine.training.data import mixing  # noqa: E402
from resine.training.data.corpus import Corpus  # noqa: E402
from resine.training.data.example import Example  # noqa: E402
from resine.training.stages import encoders  # noqa: E402
from resine.training.switches import DEFAULT_WEIGHTS, Switches  # noqa: E402

SHAPE = ModelConfig(pitch_dilations=(1, 2))
SOUND_GRID = resine.TimeGrid(16000, 6400)
MODES: tuple[Mode, ...] = ("harmonic", "sinusoidal")
LOSS_FAMILIES = ("spectral", "consistency", "mismatch")
NO_LABELS = ("pitch=0", *(f"{name}=0" for name in DEFAULT_WEIGHTS if "/true_" in name))


class Learner(encoders.EncoderLearner):
    """The weights of the losses are variables, so that every run shares one compiled step."""

    def __init__(self) -> None:
        super().__init__(Autoencoder(SHAPE), paces={"refiner": 0.1}, optimizer_name="soap")
        self.scales = {name: tf.Variable(0.0) for name in DEFAULT_WEIGHTS}
        self.fresh = [(v, v.numpy()) for o in self.optimizers.values() for v in o.variables]

    def losses(self, *arguments: object) -> dict[str, tf.Tensor]:
        losses = super().losses(*arguments)
        return {"total": tf.add_n([scale * losses[name] for name, scale in self.scales.items()])}

    def train(self, seed: int, switches: Switches, batches: list[encoders.EncoderBatch]) -> None:
        self.model.set_weights(Autoencoder(SHAPE, seed).get_weights())
        for variable, value in self.fresh:
            variable.assign(value)
        for name, weight in switches.loss_weights().items():
            self.scales[name].assign(weight)
        for step, batch in enumerate(batches):
            share = min((step + 1) / 10, 1) * (1 + math.cos(math.pi * step / len(batches))) / 2
            self.step(batch, SOUND_GRID, encoders.LEARNING_RATE * share, step)


def synthetic_batches(seed: int, count: int) -> Iterator[encoders.EncoderBatch]:
    """With the labels, and with what the audio says of itself when they are taken away."""
    rng = np.random.default_rng(seed)

    def batch(
        draw: Callable[..., Example], size: int, grid: resine.TimeGrid, slots: int | None
    ) -> Batch:
        examples = [draw(rng, grid, Corpus()) for _ in range(size)]
        bare = [
            replace(Example.recorded(x.alone, grid), samples=x.samples, dry=x.alone)
            for x in examples
        ]
        return make_batch(rng, examples, grid, slots)._replace(
            own=make_batch(rng, bare, grid, None).own
        )

    for _ in range(count):
        sound = batch(mixing.sound_example, 3, SOUND_GRID, 96)
        yield encoders.EncoderBatch(
            sound, batch(mixing.pitch_example, 4, encoders.PITCH_GRID, None)
        )


def pitch_score(clips: list[Clip], model: Model) -> str:
    tracks = (
        resine.track_pitch(resine.Audio(c.samples, c.rate), part="all", model=model) for c in clips
    )
    rows = (np.array([track.times_s, track.f0_hz, track.confidence]) for track in tracks)
    return pitch_cell(list(zip(clips, rows, strict=True)))


def sound_score(clips: list[Clip], model: Model, mode: Mode) -> str:
    analyses = (
        resine.analyze(resine.Audio(c.samples, c.rate), mode=mode, model=model) for c in clips
    )
    copies = (resine.render(analysis).samples[0] for analysis in analyses)
    return sound_cell(list(zip(clips, copies, strict=True)))


def noise_part_db(model: Model, mode: Mode) -> float:
    """The noise part's level against the true hiss under a 220 Hz tone; 0 is right."""
    cycles = 220 * np.arange(32000) / 16000
    tone = sum(np.sin(2 * np.pi * k * cycles) / k for k in range(1, 13)) / 4
    hiss = np.random.default_rng(0).normal(0, 0.01, len(tone))
    analysis = resine.analyze(resine.Audio(tone + hiss, 16000), mode=mode, model=model)
    return 20 * np.log10(
        resine.render(resine.balance(analysis, harmonic_db=-120)).samples.std() / 0.01
    )


def scores(model: Autoencoder, clips: list[Clip]) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        save_model(model, folder)
        saved = resine.load_model(folder)
        noisy = [in_pink_noise(clip, seed) for seed, clip in enumerate(clips)]
        cells = [pitch_score(clips, saved), pitch_score(noisy, saved)]
        cells += [sound_score(clips, saved, mode) for mode in MODES]
        firsts = [float(cell.split(" / ")[0]) for cell in cells]
        return firsts + [noise_part_db(saved, mode) for mode in MODES]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path)
    parser.add_argument("--steps", type=int, default=120)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    clips, learner = read_clips(args.recordings, every=5, seconds=3), Learner()
    runs = [(labels, family) for labels in (True, False) for family in (None, *LOSS_FAMILIES)]
    results: dict[tuple[bool, str | None], list[list[float]]] = {run: [] for run in runs}
    for seed in range(args.seeds):
        batches = list(synthetic_batches(seed, args.steps))
        for labels, family in runs:
            off = (*(() if labels else NO_LABELS), *([f"{family}=0"] if family else []))
            learner.train(seed, Switches(weights=off), batches)
            results[labels, family].append(scores(learner.model, clips))
            print(seed, labels, family, np.round(results[labels, family][-1], 2), flush=True)
    print(
        "| labels | left out | pitch | in noise | harmonic | sinusoidal | noise, h. | noise, s. |"
    )
    print("|---" * 8 + "|")
    for (labels, family), rows in results.items():
        columns = zip(
            np.mean(rows, axis=0), np.ptp(rows, axis=0) / 2, (1, 1, 2, 2, 1, 1), strict=True
        )
        cells = [f"{mean:.{digits}f} ± {half:.{digits}f}" for mean, half, digits in columns]
        print(f"| {'yes' if labels else 'no'} | {family or 'nothing'} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
