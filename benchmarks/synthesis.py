"""Resine's synthesizers and spectral loss against ddsp's, with gradients, on the same job.

    python benchmarks/synthesis.py

A step scales raw controls, plays them with filtered noise, takes the multi-scale spectral loss with
its magnitude and log terms, and finds the gradient of every control, frequencies included. Each
library runs each job under `tf.function` in a process of its own, on one thread. It needs the
`reference` dependency group, and Linux or macOS.
"""

import argparse
import json
import resource
import subprocess
import sys
import time
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from resine.training.runtime import start_tensorflow

FRAME_RATE, BANDS = 250, 65
JOBS, LIBRARIES = ("harmonic", "sinusoids"), ("ddsp", "resine")


def ddsp_parts(job: str, rate: int, samples: int) -> tuple[Callable[..., Any], ...]:
    sys.modules["crepe"] = types.ModuleType("crepe")  # It no longer builds, and is not used here.
    import ddsp

    voice = ddsp.synths.Harmonic if job == "harmonic" else ddsp.synths.Sinusoidal
    loss = ddsp.losses.SpectralLoss(logmag_weight=1.0)
    return voice(samples, rate), ddsp.synths.FilteredNoise(samples), loss


def resine_parts(job: str, rate: int) -> tuple[Callable[..., Any], ...]:
    from resine import losses, synth

    rates = {"sample_rate": rate, "frame_rate": FRAME_RATE}
    voice = synth.Harmonic if job == "harmonic" else synth.SinusoidBank
    noise = synth.FilteredNoise(spacing="linear", taps=2 * (BANDS - 1), **rates)
    return voice(**rates), noise, lambda *pair: losses.spectral_loss(*pair, log_weight=1.0)


def peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def measure(library: str, job: str, options: argparse.Namespace) -> dict[str, float]:
    start_tensorflow(1)
    import tensorflow as tf

    rate, frames = options.sample_rate, options.seconds * FRAME_RATE
    samples, rng = options.seconds * rate, np.random.default_rng(0)
    parts = ddsp_parts(job, rate, samples) if library == "ddsp" else resine_parts(job, rate)
    voice, noise, loss = parts

    def normal(*shape: int) -> tf.Tensor:
        return tf.constant(rng.standard_normal((options.batch, *shape)), tf.float32)

    controls = [normal(frames, options.partials), normal(frames, options.partials)]
    if job == "harmonic":  # So low an f0 keeps every partial below Nyquist.
        f0_hz = 0.45 * rate / options.partials * (1 + 0.01 * normal(frames, 1))
        controls = [normal(frames, 1), controls[0], f0_hz]
    controls, target = [*controls, normal(frames, BANDS)], 0.1 * normal(samples)

    @tf.function(autograph=False)
    def step(controls: list[tf.Tensor], target: tf.Tensor) -> list[tf.Tensor]:
        with tf.GradientTape() as tape:
            tape.watch(controls)
            value = loss(target, voice(*controls[:-1]) + noise(controls[-1]))
        return [value, *tape.gradient(value, controls)]

    loaded = peak_megabytes()
    value, *gradients = step(controls, target)
    if not all(np.isfinite(x).all() and np.any(x) for x in gradients):
        raise SystemExit(f"{library} gave no usable gradient for {job}")
    costs_s = []
    for _ in range(options.steps):
        started = time.process_time()
        step(controls, target)[-1].numpy()
        costs_s.append(time.process_time() - started)
    return {
        "audio s per CPU s": options.batch * options.seconds / float(np.median(costs_s)),
        "peak MB": peak_megabytes(),
        "of that, the steps": peak_megabytes() - loaded,
        "loss": float(value),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample-rate", type=int, default=16000, help="a multiple of 250")
    parser.add_argument("--partials", type=int, default=100)
    parser.add_argument("--batch", type=int, default=4)
    parser.add_argument("--seconds", type=int, default=4, help="of each example")
    parser.add_argument("--steps", type=int, default=5, help="timed, after the one that compiles")
    parser.add_argument("--only", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.sample_rate % FRAME_RATE:
        parser.error(f"ddsp needs a sample rate that is a multiple of {FRAME_RATE}")
    if options.only:
        print(json.dumps(measure(*options.only, options)))
        return
    for job in JOBS:
        commands = ([sys.executable, *sys.argv, "--only", library, job] for library in LIBRARIES)
        theirs, ours = (json.loads(subprocess.check_output(command)) for command in commands)
        print(f"{job:20} {'ddsp':>9} {'resine':>9} {'ratio':>7}")
        for name in ours:
            print(
                f"{name:20} {theirs[name]:9.2f} {ours[name]:9.2f} {ours[name] / theirs[name]:7.2f}"
            )


if __name__ == "__main__":
    main()
