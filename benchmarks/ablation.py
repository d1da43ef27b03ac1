"""What leaving out each family of losses costs in a short pretraining run.

    python benchmarks/ablation.py RECORDINGS --work FOLDER [--steps N]

Each run trains on synthetic audio from the same seed, into a sub-folder of FOLDER, and is then
scored on excerpts of RECORDINGS. NAME.f0.csv beside a recording holds its pitch labels.
"""

import argparse
from pathlib import Path

import numpy as np
from compare import Clip, in_pink_noise, pitch_cell, read_clips, sound_cell

import resine
from resine.core.analysis import Mode
from resine.inference.model import Model
from resine.training.pretrain_config import LOSS_FAMILIES, PretrainConfig
from resine.training.runtime import start_tensorflow


def pitch_score(clips: list[Clip], model: Model) -> str:
    tracks = (resine.track_pitch(resine.Audio(c.samples, c.rate), model=model) for c in clips)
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=240)
    args = parser.parse_args()
    start_tensorflow(threads=1)
    from resine.training.pretrain import pretrain

    clips = read_clips(args.recordings, every=5, seconds=3)
    noisy = [in_pink_noise(clip, seed) for seed, clip in enumerate(clips)]
    modes: tuple[Mode, ...] = ("harmonic", "sinusoidal")
    print("| left out | pitch | pitch, 0 dB | harmonic | sinusoidal | noise part |")
    print("|---|---|---|---|---|---|")
    for without in [(), *((family,) for family in LOSS_FAMILIES)]:
        name = without[0] if without else "nothing"
        pretrain(args.work / name, PretrainConfig(args.steps, refiner_steps=0, without=without))
        model = resine.load_model(args.work / name)
        cells = [pitch_score(clips, model), pitch_score(noisy, model)]
        cells += [sound_score(clips, model, mode) for mode in modes]
        cells.append(" / ".join(f"{noise_part_db(model, mode):+.1f}" for mode in modes))
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
