"""Runs one tool over a folder of clips and prints its CPU seconds; `compare.py` calls this.

    python tools.py TOOL CLIPS RESULTS

A tracker returns times, f0 and voicing; a vocoder returns samples; a transcriber returns rows of
start, end and pitch. Exits with 3 if the tool is not installed.
"""

import sys
import tempfile
import time
import types
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

NOT_INSTALLED = 3
Track = tuple[np.ndarray, np.ndarray, np.ndarray]


def resine_pitch(samples: np.ndarray, rate: int) -> Track:
    import resine

    pitch = resine.track_pitch(resine.Audio(samples, rate))
    return pitch.times_s, pitch.f0_hz, pitch.confidence


@cache
def _swift_detector() -> Any:
    from swift_f0 import SwiftF0

    return SwiftF0(threads=1)


def swift(samples: np.ndarray, rate: int) -> Track:
    result = _swift_detector().detect(samples, rate)
    return result.timestamps, result.pitch_hz, result.confidence


def praat(samples: np.ndarray, rate: int) -> Track:
    """Its unvoiced gaps are bridged, because the others get credit for their guesses there."""
    import parselmouth

    pitch = parselmouth.Sound(samples, rate).to_pitch(0.01, pitch_floor=50, pitch_ceiling=2000)
    times_s, f0_hz = pitch.xs(), pitch.selected_array["frequency"]
    voiced = f0_hz > 0
    if voiced.any():
        f0_hz = np.interp(times_s, times_s[voiced], f0_hz[voiced])
    return times_s, f0_hz, 1.0 * voiced


def pyin(samples: np.ndarray, rate: int) -> Track:
    import librosa

    narrow = librosa.resample(samples, orig_sr=rate, target_sr=16000)
    f0_hz, voiced, _ = librosa.pyin(
        narrow, fmin=50, fmax=2000, sr=16000, frame_length=1024, hop_length=160, fill_na=None
    )
    return np.arange(len(f0_hz)) / 100, f0_hz, 1.0 * voiced


def crepe(samples: np.ndarray, rate: int, capacity: str) -> Track:
    """The network through torchcrepe, decoded as CREPE's own package does by default."""
    sys.modules.setdefault("torchaudio", types.ModuleType("torchaudio"))  # only reads files
    import librosa
    import torch
    import torchcrepe

    torch.set_num_threads(1)
    narrow = torch.from_numpy(librosa.resample(samples, orig_sr=rate, target_sr=16000))[None]
    with torch.no_grad():
        frames = torchcrepe.preprocess(narrow, 16000, 160, batch_size=64)
        activations = torch.cat([torchcrepe.infer(batch, capacity) for batch in frames]).numpy()
    near_peak = activations * (np.abs(np.arange(360) - activations.argmax(axis=1)[:, None]) <= 4)
    cents = near_peak @ (1997.3794084376191 + 20 * np.arange(360)) / near_peak.sum(axis=1)
    return np.arange(len(cents)) / 100, 10 * 2 ** (cents / 1200), activations.max(axis=1)


def resine_convert(samples: np.ndarray, rate: int, mode: Any) -> np.ndarray:
    import resine

    return resine.render(resine.analyze(resine.Audio(samples, rate), mode=mode)).samples[0]


def world(samples: np.ndarray, rate: int, harvest: bool) -> np.ndarray:
    import pyworld

    signal = samples.astype(np.float64)
    f0_hz, times_s = (pyworld.harvest if harvest else pyworld.dio)(signal, rate, f0_ceil=1600.0)
    if not harvest:
        f0_hz = pyworld.stonemask(signal, f0_hz, times_s, rate)
    envelope = pyworld.cheaptrick(signal, f0_hz, times_s, rate)
    return pyworld.synthesize(f0_hz, envelope, pyworld.d4c(signal, f0_hz, times_s, rate), rate)


def sms(samples: np.ndarray, rate: int, harmonic: bool) -> np.ndarray:
    """One fixed setting for all clips; tuning it per clip would do better."""
    from smstools.models import hpsModel, spsModel

    window = np.blackman(round(0.02 * rate) * 2 + 1)
    size = 2 << len(window).bit_length() - 1
    head = samples.astype(np.float64), rate, window, 2 * size, 128, -100
    if harmonic:
        parts = hpsModel.hpsModelAnal(*head, 100, 60, 1200, 7, 0.01, 0.02, 512, 0.5)
        return hpsModel.hpsModelSynth(*parts, 512, 128, rate)[0]
    parts = spsModel.spsModelAnal(*head, 0.02, 150, 10, 0.001, 0.5)
    return spsModel.spsModelSynth(*parts, 512, 128, rate)[0]


def resine_notes(path: Path) -> list[tuple[float, ...]]:
    import resine

    return [(note.start_s, note.end_s, note.pitch) for note in resine.find_notes(path)]


@cache
def _basic_pitch_model() -> Any:
    import onnxruntime
    from basic_pitch import ICASSP_2022_MODEL_PATH
    from basic_pitch.inference import Model

    model, options = Model(ICASSP_2022_MODEL_PATH), onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model.model = onnxruntime.InferenceSession(ICASSP_2022_MODEL_PATH, options)
    return model


def basic_pitch(path: Path) -> list[tuple[float, ...]]:
    from basic_pitch.inference import predict

    return [event[:3] for event in predict(path, _basic_pitch_model())[2]]


def from_file(transcribe: Callable[[Path], Any], samples: np.ndarray, rate: int) -> Any:
    """basic-pitch reads only files, so both are given one."""
    import soundfile

    with tempfile.TemporaryDirectory() as folder:
        soundfile.write(path := Path(folder, "clip.wav"), samples, rate, "FLOAT")
        return transcribe(path)


TRACKERS: dict[str, Callable[[np.ndarray, int], Any]] = {
    "Resine": resine_pitch,
    "SwiftF0": swift,
    "Praat": praat,
    "pYIN": pyin,
    "CREPE tiny": partial(crepe, capacity="tiny"),
    "CREPE full": partial(crepe, capacity="full"),
}
VOCODERS: dict[str, Callable[[np.ndarray, int], Any]] = {
    "Resine, harmonic": partial(resine_convert, mode="harmonic"),
    "WORLD, DIO": partial(world, harvest=False),
    "WORLD, Harvest": partial(world, harvest=True),
    "sms-tools, harmonic": partial(sms, harmonic=True),
}
CHORD_VOCODERS: dict[str, Callable[[np.ndarray, int], Any]] = {
    "Resine, sinusoidal": partial(resine_convert, mode="sinusoidal"),
    "sms-tools, sinusoidal": partial(sms, harmonic=False),
}
TRANSCRIBERS: dict[str, Callable[[np.ndarray, int], Any]] = {
    "Resine, notes": partial(from_file, resine_notes),
    "basic-pitch": partial(from_file, basic_pitch),
}


def main() -> None:
    name, clips, results = sys.argv[1:]
    tool = (TRACKERS | VOCODERS | CHORD_VOCODERS | TRANSCRIBERS)[name]
    cpu_s = 0.0
    for index, path in enumerate(sorted(Path(clips).glob("*.npz"))):
        with np.load(path) as clip:
            samples, rate = clip["samples"], int(clip["rate"])
        if index == 0:  # Imports and compilation are not timed.
            try:
                tool(samples[: 4 * rate], rate)
            except ImportError:
                sys.exit(NOT_INSTALLED)
        start_s = time.process_time()
        result = tool(samples, rate)
        cpu_s += time.process_time() - start_s
        np.save(Path(results, path.stem), np.array(result))
    print(cpu_s)


if __name__ == "__main__":
    main()
