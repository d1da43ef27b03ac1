# %% [markdown]
# # Match a sound by gradient descent
#
# A differentiable synthesizer can be tuned like a network. There is no network here: the
# synthesizer's inputs are the variables, and a spectral loss moves them until it plays a clarinet.
#
# Run this file with `python`, or open it as a notebook. It writes to `out/match_a_sound`.

# %%
from pathlib import Path

import keras
import numpy as np
import soxr
import tensorflow as tf
from matplotlib.figure import Figure

import resine
from resine import losses, synth

SOUND = Path(resine.__file__).parent / "examples" / "clarinet.flac"
OUT = Path("out/match_a_sound")
RATE, FRAME_RATE, DURATION_S, STEPS = 16000, 100, 1.5, 80

keras.utils.set_random_seed(0)
OUT.mkdir(parents=True, exist_ok=True)

# %% [markdown]
# Audio is [batch, samples]. The pitch comes from the tracker, since a spectral loss can only pull
# at partials that already overlap their targets. Tutorial 3 has a loss that finds pitch from afar.

# %%
recording = resine.load_audio(SOUND)
samples = soxr.resample(recording.samples.mean(axis=0), recording.sample_rate, RATE)
target = samples[None, : round(DURATION_S * RATE)]

frames = target.shape[1] * FRAME_RATE // RATE + 1
pitch = resine.track_pitch(resine.Audio(target, RATE))
f0_hz = np.interp(np.arange(frames) / FRAME_RATE, pitch.times_s, pitch.f0_hz)[None]

# %% [markdown]
# A processor takes any numbers and scales them to physical controls, so the variables need no
# limits. A group adds up its synthesizers, and takes each one's inputs under its name.

# %%
rates = {"sample_rate": RATE, "frame_rate": FRAME_RATE}
group = synth.ProcessorGroup(
    {"voice": synth.Harmonic(**rates), "breath": synth.FilteredNoise(**rates)}
)
amplitude = tf.Variable(tf.fill([1, frames], -1.0))
distribution = tf.Variable(tf.zeros([1, frames, 40]))
magnitudes = tf.Variable(tf.zeros([1, frames, 30]))
variables = [amplitude, distribution, magnitudes]


def play() -> tf.Tensor:
    return group(
        voice={"amplitude": amplitude, "distribution": distribution, "f0_hz": f0_hz},
        breath={"magnitudes": magnitudes},
        sample_count=target.shape[1],
    )


before = play().numpy()

# %% [markdown]
# The loss compares spectrograms at three resolutions. Its magnitude term looks after the loud
# partials, and its band term after the quiet ones and the noise.

# %%
optimizer = keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(0.3, STEPS))


@tf.function
def step() -> tf.Tensor:
    with tf.GradientTape() as tape:
        loss = losses.spectral_loss(
            target, play(), fft_sizes=(1024, 256, 64), band_weight=0.3, sample_rate=RATE
        )
    optimizer.apply(tape.gradient(loss, variables), variables)
    return loss


history = [float(step()) for _ in range(STEPS)]
print(f"The loss fell from {history[0]:.2f} to {history[-1]:.2f}.")

# %% [markdown]
# What was learned has a meaning. Ask for the physical controls, change one, and play them.

# %%
voice = group.processors["voice"]
controls = voice.get_controls(amplitude, distribution, f0_hz)
fifth_up = voice.get_signal(**controls | {"f0_hz": 1.5 * f0_hz}, sample_count=target.shape[1])

sounds = {"target": target, "before": before, "after": play().numpy(), "fifth_up": fifth_up.numpy()}
for name, sound in sounds.items():
    resine.save_audio(resine.Audio(sound, RATE), OUT / f"{name}.wav")

figure = Figure(figsize=(13, 3.2), layout="constrained")
*panels, curve = figure.subplots(1, 4)
for panel, name in zip(panels, ("target", "before", "after"), strict=True):
    levels_db = 20 * np.log10(np.abs(tf.signal.stft(sounds[name][0], 512, 128)).T + 1e-6)
    extent = (0, target.shape[1] / RATE, 0, RATE / 2000)
    panel.imshow(levels_db, origin="lower", aspect="auto", extent=extent, vmin=-50, vmax=30)
    panel.set(title=name, xlabel="seconds", ylabel="kHz")
curve.plot(history)
curve.set(title="loss", xlabel="step")
figure.savefig(OUT / "match.png")
print(f"Wrote {OUT}.")
resine.Audio(sounds["after"], RATE)  # A notebook shows a player.
