"""Seconds of audio that one CPU second of training covers, with every loss switched on.

    python benchmarks/training_step.py

"step" is the forward pass, the gradients and the optimiser. "with measuring" adds finding the
spectral peaks that the encoders read, which a run does for every batch.
"""

import argparse
import time

import numpy as np

from resine.core.grid import TimeGrid
from resine.training.runtime import start_tensorflow


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample-rate", type=int, default=16000)
    parser.add_argument("--partials", type=int, default=48, help="sinusoids, and harmonics")
    parser.add_argument("--examples", type=int, default=4, help="of one second each")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    start_tensorflow(arguments.threads)
    from resine.models.saving import load_autoencoder
    from resine.training.batches import make_batch
    from resine.training.data.synthetic import solo
    from resine.training.objective import Trainer
    from resine.training.switches import DEFAULT_WEIGHTS

    weights = {name: weight or 0.01 for name, weight in DEFAULT_WEIGHTS.items()}
    trainer = Trainer(load_autoencoder(), weights, max_harmonics=arguments.partials)
    grid, rng = TimeGrid(arguments.sample_rate, arguments.sample_rate), np.random.default_rng(0)
    costs_s = []
    for step in range(arguments.steps + 1):
        examples = [solo(rng, grid) for _ in range(arguments.examples)]
        started = time.process_time()
        batch = make_batch(rng, examples, grid, arguments.partials)
        measured = time.process_time()
        losses = trainer.step(batch, grid, 1e-4, step)
        costs_s.append((measured - started, time.process_time() - measured))
        if losses["skipped"] or not losses.keys() >= weights.keys():
            raise SystemExit(f"step {step} did not train with every loss: {losses}")

    measuring_s, step_s = np.mean(costs_s[1:], axis=0)
    print(f"{len(weights)} losses; the first step, which compiles, took {costs_s[0][1]:.1f} CPU s")
    for name, cost_s in (("step", step_s), ("with measuring", measuring_s + step_s)):
        print(f"{name:15} {arguments.examples / cost_s:5.1f} s of audio per CPU second")


if __name__ == "__main__":
    main()
