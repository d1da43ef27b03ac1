# %% [markdown]
# # Write a processor, and train it in a group
#
# A sine that is driven into saturation grows odd harmonics, as a clarinet's reed does. We write
# that as a synthesizer, put it in a group with a filter, noise and a room, and train a small
# network to play the group from pitch and loudness.
#
# Run this file with `python`, or open it as a notebook. It writes to `out/write_a_processor`.

# %%
from pathlib import Path
from typing import Any

import keras
import numpy as np
import soxr
import tensorflow as tf

import resine
from resine import losses, synth

SOUND = Path(resine.__file__).parent / "examples" / "clarinet.flac"
OUT = Path("out/write_a_processor")
RATE, FRAME_RATE, CLIP_FRAMES, EPOCHS = 16000, 100, 25, 20
HOP = RATE // FRAME_RATE

keras.utils.set_random_seed(0)
OUT.mkdir(parents=True, exist_ok=True)

# %% [markdown]
# A synthesizer has two methods. `get_controls` turns a network's outputs, which may be any numbers,
# into physical controls. `get_signal` turns those into sound. It is a Keras layer, so it may also
# have weights and other layers of its own. To change a sound instead, derive from `synth.Effect`.


# %%
@keras.saving.register_keras_serializable("tutorial")
class Reed(synth.Synthesizer):
    """A saturated sine. Drive adds odd harmonics, and a learned offset adds even ones."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.sine = synth.SinusoidBank(sample_rate=self.sample_rate, frame_rate=self.frame_rate)
        self.offset = self.add_weight(name="offset", initializer=keras.initializers.Constant(0.1))

    def get_controls(self, amplitude: tf.Tensor, drive: tf.Tensor, f0_hz: tf.Tensor) -> dict:
        """All are [batch, frames, 1]. The drive lies between 0 and 8."""
        scaled = {"amplitude": synth.exp_sigmoid(amplitude), "drive": 8 * tf.sigmoid(drive)}
        return scaled | {"f0_hz": f0_hz}

    def get_signal(
        self,
        amplitude: tf.Tensor,
        drive: tf.Tensor,
        f0_hz: tf.Tensor,
        sample_count: int | None = None,
    ) -> tf.Tensor:
        driven = self.sine.get_signal(drive, f0_hz, sample_count=sample_count)
        saturated = tf.tanh(driven + self.offset) - tf.tanh(self.offset)
        return self.upsample(amplitude, sample_count) * saturated


# %% [markdown]
# In a group, each synthesizer adds to the sound so far and each effect replaces it. So the body
# filters the reed alone, and the room hears everything. The room takes no inputs: its level and
# decay are weights.

# %%
rates = {"sample_rate": RATE, "frame_rate": FRAME_RATE}
group = synth.ProcessorGroup(
    {
        "reed": Reed(**rates),
        "body": synth.FIRFilter(taps=256, **rates),
        "breath": synth.FilteredNoise(taps=256, **rates),
        "room": synth.ExpDecayReverb(duration_s=0.1, **rates),
    }
)

hidden = keras.layers.Dense(32, "tanh")
heads = [keras.layers.Dense(width, kernel_initializer="zeros") for width in (1, 1, 24, 24)]


def player(frames: int) -> keras.Model:
    """A model from pitch and level to audio. Every one has the same layers and weights."""
    f0_hz, level_db = keras.Input([frames, 1]), keras.Input([frames, 1])
    features = keras.ops.concatenate([keras.ops.log2(f0_hz / 440), (level_db + 30) / 20], axis=-1)
    states = hidden(features)
    amplitude, drive, body, breath = (head(states) for head in heads)
    audio = group(
        reed={"amplitude": amplitude, "drive": drive, "f0_hz": f0_hz},
        body={"magnitudes": body},
        breath={"magnitudes": breath},
    )
    return keras.Model([f0_hz, level_db], audio)


# %% [markdown]
# The data is one tune in short clips, with its pitch and level at every frame. Every fourth clip
# is kept out of training.

# %%
recording = resine.load_audio(SOUND)
samples = soxr.resample(recording.samples.mean(axis=0), recording.sample_rate, RATE)
clip_count = len(samples) // (CLIP_FRAMES * HOP) // 4 * 4
clips = samples[: clip_count * CLIP_FRAMES * HOP].reshape(clip_count, -1)

pitch = resine.track_pitch(resine.Audio(clips.ravel(), RATE))
pitches = np.interp(np.arange(clip_count * CLIP_FRAMES) / FRAME_RATE, pitch.times_s, pitch.f0_hz)
powers = np.convolve(clips.ravel() ** 2, np.hanning(2 * HOP) / HOP, "same")[::HOP]
curves = [x.reshape(clip_count, CLIP_FRAMES, 1) for x in (pitches, 10 * np.log10(powers + 1e-8))]
held_out = np.arange(clip_count) % 4 == 2

# %% [markdown]
# From here on it is plain Keras.


# %%
def loss(target: tf.Tensor, audio: tf.Tensor) -> tf.Tensor:
    return losses.spectral_loss(target, audio, fft_sizes=(512, 128), band_weight=0.3)


def held_out_loss() -> float:
    return float(loss(clips[held_out], model([x[held_out] for x in curves])))


model = player(CLIP_FRAMES)
loss_before = held_out_loss()
model.compile(keras.optimizers.Adam(0.02), loss)
model.fit([x[~held_out] for x in curves], clips[~held_out], batch_size=3, epochs=EPOCHS, verbose=0)
loss_after = held_out_loss()
print(f"On unheard clips, the loss fell from {loss_before:.2f} to {loss_after:.2f}.")

# %% [markdown]
# The layers learned from short clips, but take any length. Play the whole tune, as written and an
# octave down, and save the instrument.

# %%
whole = [x.reshape(1, -1, 1) for x in curves]
clarinet = player(whole[0].shape[1])
sounds = {
    "target": clips.ravel(),
    "played": clarinet(whole),
    "low": clarinet([whole[0] / 2, whole[1]]),
}
for name, sound in sounds.items():
    resine.save_audio(resine.Audio(sound, RATE), OUT / f"{name}.wav")
clarinet.save(OUT / "clarinet.keras")
print(f"Wrote {OUT}.")
resine.Audio(sounds["played"], RATE)  # A notebook shows a player.
