"""What the pitch network's own kernel saves over running pitch.onnx in ONNX Runtime.

python benchmarks/pitch_network.py RECORDING...
"""

import sys
import time
from unittest import mock

import numpy as np

import resine
from resine.inference import pitch
from resine.inference.model import Model, open_session

SESSION = open_session(resine.load_model().folder, "pitch")


def in_onnx_runtime(_: Model, grid: np.ndarray, levels: np.ndarray) -> list[np.ndarray]:
    inputs = {"grid": grid[None], "levels": levels[None]}
    return [output[0] for output in SESSION.run(["logits", "voicing_logits"], inputs)]


def tracking_s(recordings: list[resine.Audio]) -> float:
    start_s = time.thread_time()
    for audio in recordings:
        resine.track_pitch(audio, part="all")
    return time.thread_time() - start_s


def main() -> None:
    recordings, rounds = [resine.load_audio(path) for path in sys.argv[1:]], []
    for _ in range(4):
        with mock.patch.object(pitch, "run_pitch_network", in_onnx_runtime):
            onnx_s = tracking_s(recordings)
        rounds.append((tracking_s(recordings), onnx_s))
    kernel_s, onnx_s = np.min(rounds, axis=0)
    print(f"with the kernel, tracking takes {kernel_s / onnx_s:.2f} of its time with ONNX Runtime")


if __name__ == "__main__":
    main()
