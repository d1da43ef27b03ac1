"""How far each trained stage beats its classical starting point, in spectral distance.

    python benchmarks/stages.py RECORDINGS [--model DIR]

The classical harmonic stage gets the trained pitch, so only the corrections are compared. The
classical sinusoidal stage gets its best peak threshold among those that keep white noise noise.
"""

import argparse
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

import resine
from resine.core.analysis import Mode
from resine.core.config import ModelConfig
from resine.dsp.describe.distance import mel_distance_db
from resine.inference.model import Model
from resine.models.autoencoder import Autoencoder
from resine.models.saving import load_autoencoder, save_model

THRESHOLDS_DB = (-20, 4, 6, 8, 10, 12)
EXCERPT_S = 4


def saved(model: Autoencoder, folder: Path) -> Model:
    save_model(model, folder)
    return resine.load_model(folder)


def classical_harmonic(trained: str, folder: Path) -> Model:
    model = load_autoencoder(trained)
    assert model.harmonic_encoder is not None
    for head in (model.harmonic_encoder.partials, model.harmonic_encoder.noise):
        for weight in head.correction.weights:
            weight.assign(np.zeros(weight.shape))
    return saved(model, folder)


def classical_sinusoidal(threshold_db: float, folder: Path) -> Model:
    model = Autoencoder(ModelConfig(harmonic_encoder=False))
    model.sinusoidal_encoder.sinusoids.prominence_db = threshold_db
    return saved(model, folder)


def rebuilt(audio: resine.Audio, model: Model, mode: Mode) -> np.ndarray:
    return resine.render(resine.analyze(audio, mode=mode, model=model)).samples[0]


def distance_db(clips: list[resine.Audio], model: Model, mode: Mode) -> float:
    return float(
        np.mean(
            [mel_distance_db(a.samples[0], rebuilt(a, model, mode), a.sample_rate) for a in clips]
        )
    )


def shared_noise_db(clips: list[resine.Audio], model: Model) -> float:
    """The harmonic stage's distance when it plays the first stage's noise, as the paper's does."""
    distances = []
    for audio in clips:
        noise = resine.analyze(audio, mode="sinusoidal", model=model).noise
        copy = resine.render(
            replace(resine.analyze(audio, mode="harmonic", model=model), noise=noise)
        )
        distances.append(mel_distance_db(audio.samples[0], copy.samples[0], audio.sample_rate))
    return float(np.mean(distances))


def white_noise_correlation(model: Model) -> float:
    noise = resine.Audio(np.random.default_rng(0).normal(0, 0.1, 32000), 16000)
    return float(np.corrcoef(noise.samples[0], rebuilt(noise, model, "sinusoidal"))[0, 1])


def read_sets(folder: Path, per_set: int) -> dict[str, list[resine.Audio]]:
    """Excerpts of evenly spaced files from each sub-folder."""
    paths = defaultdict(list)
    for path in sorted([*folder.rglob("*.flac"), *folder.rglob("*.wav")]):
        paths[str(path.parent.relative_to(folder))].append(path)
    sets = {}
    for name, found in paths.items():
        clips = map(resine.load_audio, found[:: -(-len(found) // per_set)])
        sets[name] = [
            resine.Audio(a.samples[0, : EXCERPT_S * a.sample_rate], a.sample_rate) for a in clips
        ]
    return sets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, nargs="+")
    parser.add_argument("--model", default="base")
    parser.add_argument("--clips-per-set", type=int, default=6)
    args = parser.parse_args()
    trained = resine.load_model(args.model)
    with tempfile.TemporaryDirectory() as scratch:
        peers = {db: classical_sinusoidal(db, Path(scratch, str(db))) for db in THRESHOLDS_DB}
        correlations = {db: white_noise_correlation(model) for db, model in peers.items()}
        print("White noise correlation by threshold in dB:", correlations)
        classical: dict[Mode, list[Model]] = {
            "sinusoidal": [model for db, model in peers.items() if correlations[db] < 0.2][:2],
            "harmonic": [classical_harmonic(args.model, Path(scratch, "harmonic"))],
        }
        print("| set | stage | classical | trained | gain |\n|---|---|---|---|---|")
        for folder in args.recordings:
            for name, clips in read_sets(folder, args.clips_per_set).items():
                for mode, models in classical.items():
                    before = min(distance_db(clips, model, mode) for model in models)
                    after = distance_db(clips, trained, mode)
                    gain = 1 - after / before
                    print(f"| {name} | {mode} | {before:.2f} | {after:.2f} | {gain:.0%} |")
                print(f"| {name} | shared noise | | {shared_noise_db(clips, trained):.2f} | |")


if __name__ == "__main__":
    main()
