# %% [markdown]
# # Train an autoencoder on a folder
#
# The autoencoder starts from random weights and hears only recordings, with no label. First it
# learns pitch from how well each candidate explains the sinusoids, and then it learns to rebuild
# the sound. This is the idea in a few seconds; `resine train` is the full recipe.
#
# Run this file with `python`, or open it as a notebook. It writes to `out/train_an_autoencoder`.

# %%
from pathlib import Path

import keras
import numpy as np
import soxr
import tensorflow as tf
from matplotlib.figure import Figure

import resine
from resine import losses, models

EXAMPLES = Path(resine.__file__).parent / "examples"
FOLDER = EXAMPLES  # Put your own here, and train for longer.
OUT = Path("out/train_an_autoencoder")
RATE, CLIP_SAMPLES, BATCH_SIZE = 16000, 4000, 4
PITCH_STEPS, SOUND_STEPS = 80, 20

OUT.mkdir(parents=True, exist_ok=True)
rng = np.random.default_rng(0)

# %% [markdown]
# A batch is a few random clips. The last third of each recording is kept out of training.

# %%
recordings = {}
for path in sorted(set(FOLDER.rglob("*")) - {EXAMPLES / "song.flac"}):  # A band has no one pitch.
    if path.suffix.lower() in (".flac", ".mp3", ".ogg", ".wav"):
        audio = resine.load_audio(path)
        samples = soxr.resample(audio.samples.mean(axis=0), audio.sample_rate, RATE)
        if len(samples) >= 3 * CLIP_SAMPLES and samples.any():
            recordings[path.stem] = 0.1 * samples / samples.std()
if not recordings:
    raise SystemExit(f"{FOLDER} has no recording of {3 * CLIP_SAMPLES / RATE} s or more")
heard = [x[: 2 * len(x) // 3] for x in recordings.values()]
unheard = [x[2 * len(x) // 3 :] for x in recordings.values()]


def batch_of(pieces: list[np.ndarray], size: int = BATCH_SIZE) -> np.ndarray:
    chosen = [pieces[i] for i in rng.integers(len(pieces), size=size)]
    return np.stack([x[rng.integers(len(x) - CLIP_SAMPLES + 1) :][:CLIP_SAMPLES] for x in chosen])


# %% [markdown]
# The model is a Keras model from audio to a dictionary of tensors. For a head start, use
# `models.Autoencoder.load("base")` in its place, and a learning rate of 1e-4.

# %%
model = models.Autoencoder(sample_rate=RATE, sinusoid_count=48, harmonic_count=48, seed=0)
weights = model.trainable_weights
optimizer = keras.optimizers.Adam(3e-3, global_clipnorm=1.0)
optimizer.build(weights)


def descend(tape: tf.GradientTape, loss: tf.Tensor) -> None:
    pairs = zip(tape.gradient(loss, weights), weights, strict=True)
    optimizer.apply_gradients([pair for pair in pairs if pair[0] is not None])


# %% [markdown]
# Two-way mismatch says how badly an f0 explains a frame's sinusoids. The loss is its mean over all
# 450 pitches, under the network's own belief, so it has a gradient however wrong that belief is.
# Nothing is synthesized for it, which makes these steps cheap.


# %%
def pitch_loss(found: dict[str, tf.Tensor]) -> tf.Tensor:
    sinusoids = found["step_frequencies_hz"], found["step_amplitudes"]
    return losses.expected_mismatch_loss(found["pitch_logits"], *sinusoids)


@tf.function(autograph=False)
def pitch_step(clips: tf.Tensor) -> None:
    with tf.GradientTape() as tape:
        loss = pitch_loss(model(clips, synthesize=False))
    descend(tape, loss)


def pitch_curve_hz(samples: np.ndarray) -> np.ndarray:
    logits = model(samples[None], synthesize=False)["pitch_logits"][0]
    return 25.7 * 2 ** (np.argmax(logits, axis=-1) / 60)  # The bins are 20 cents apart.


shown = np.concatenate(unheard)[: 10 * RATE]
before_hz = pitch_curve_hz(shown)
for _ in range(PITCH_STEPS):
    pitch_step(batch_of(heard))
after_hz = pitch_curve_hz(shown)

# %% [markdown]
# Now both stages play the clip, and a spectral loss compares each with the recording. Harmonics
# fade out where the confidence is low, so a small term calls every frame voiced.


# %%
def sound_loss(clips: tf.Tensor, found: dict[str, tf.Tensor]) -> tf.Tensor:
    options = {"fft_sizes": (512, 128), "band_weight": 1.0, "sample_rate": RATE}
    stages = found["sinusoidal_audio"], found["harmonic_audio"]
    return sum(losses.spectral_loss(clips, played, **options) for played in stages)


@tf.function(autograph=False)
def sound_step(clips: tf.Tensor) -> None:
    with tf.GradientTape() as tape:
        found = model(clips, training=True)
        unvoiced = -tf.reduce_mean(tf.math.log(found["confidence"] + 1e-6))
        loss = sound_loss(clips, found) + pitch_loss(found) + 0.1 * unvoiced
    descend(tape, loss)


test_clips = batch_of(unheard, 8)
loss_before = float(sound_loss(test_clips, model(test_clips)))
for _ in range(SOUND_STEPS):
    sound_step(batch_of(heard))
loss_after = float(sound_loss(test_clips, model(test_clips)))
print(f"On unheard clips, the spectral loss fell from {loss_before:.2f} to {loss_after:.2f}.")

# %% [markdown]
# The folder works wherever a model does, such as in `resine convert --model`. Nothing here teaches
# it a pause, so its confidence means little. The shipped model serves only as a judge of the pitch.

# %%
model.save_folder(OUT / "model")
analysis = resine.analyze(resine.Audio(shown, RATE), mode="harmonic", model=OUT / "model")
resine.save_audio(resine.Audio(shown, RATE), OUT / "unheard.wav")
resine.save_audio(resine.render(analysis), OUT / "rebuilt.wav")

judge, times_s = resine.track_pitch(resine.Audio(shown, RATE)), 0.02 * np.arange(len(after_hz))
judged_hz = np.interp(times_s, judge.times_s, np.where(judge.voiced, judge.f0_hz, np.nan))
agreement_before, agreement_after = (
    np.mean(np.abs(1200 * np.log2(hz / judged_hz))[np.isfinite(judged_hz)] < 50)
    for hz in (before_hz, after_hz)
)
print(f"Within 50 cents of the shipped model: {agreement_before:.0%}, then {agreement_after:.0%}.")

figure = Figure(figsize=(9, 3.6), layout="constrained")
axes = figure.subplots()
axes.semilogy(times_s, judged_hz, color="0.8", linewidth=8, label="shipped model, where voiced")
axes.semilogy(times_s, before_hz, "x", markersize=3, color="tab:orange", label="random weights")
axes.semilogy(
    times_s, after_hz, ".", markersize=4, color="tab:blue", label="trained without labels"
)
axes.set(title="Pitch of the unheard thirds", xlabel="seconds", ylabel="Hz")
figure.legend(loc="outside lower center", ncols=3)
figure.savefig(OUT / "pitch.png")
print(f"Wrote {OUT}.")
resine.render(analysis)  # A notebook shows a player.
