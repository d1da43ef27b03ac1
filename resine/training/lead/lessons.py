"""What each of the lead's networks is shown of a song, and how it is judged."""

from typing import Any

import numpy as np
import tensorflow as tf

from resine.core.decoding import CENTS_PER_BIN, MAX_F0_HZ, MIN_F0_HZ, bin_cents, hz_to_cents
from resine.core.grid import FRAMES_PER_PITCH_FRAME, FRAMES_PER_SEARCH_FRAME, TimeGrid
from resine.core.lead_config import FIRST_BIN
from resine.dsp.lead import harmonics
from resine.dsp.lead.features import separator_view
from resine.dsp.lead.spectrum import STEP_SAMPLES, tracker_view
from resine.dsp.lead.track import decode_lead, lead_confidence
from resine.dsp.pitch.salience import PITCH_SAMPLE_RATE
from resine.dsp.spectra import centred_hann
from resine.losses.spectral import spectral_loss
from resine.models.lead_networks import LeadSeparator, LeadTracker
from resine.models.network import Network
from resine.synth.harmonic import HarmonicControls, harmonic_oscillator
from resine.training.lead.songs import Song
from resine.training.learner import Learner, Tensors

_STEPS = 192
SONG = TimeGrid(PITCH_SAMPLE_RATE, (_STEPS - 1) * STEP_SAMPLES)

_VOICED_DB, _UNVOICED_DB = -24.0, -32.0  # against the lead's loudest moment nearby
_BLUR_BINS = 1.1
_SOLOIST_WEIGHT = 2.0  # Soloists are rare here, and would otherwise be doubted.


class Lesson(Learner):
    def __init__(self, network: Network) -> None:
        super().__init__([network], optimizer_name="soap")

    def example(self, song: Song) -> tuple[np.ndarray, ...]:
        raise NotImplementedError


class TrackerLesson(Lesson):
    def example(self, song: Song) -> tuple[np.ndarray, ...]:
        level_db, f0_hz = (
            np.pad(curve[::FRAMES_PER_PITCH_FRAME], (0, 1), "edge")
            for curve in (song.lead.level_db(), song.lead.f0_hz)
        )
        # A pause's faint breath is loud against its surroundings, but is no voice.
        heard = song.lead.level[::FRAMES_PER_PITCH_FRAME] > 0.02 * song.lead.level.max()
        heard = np.append(heard, heard[-1])
        voiced, sure = heard & (level_db > _VOICED_DB), ~heard | (level_db < _UNVOICED_DB)
        place = (hz_to_cents(f0_hz) - bin_cents()[FIRST_BIN]) / CENTS_PER_BIN
        labels = [
            place,
            voiced,
            sure | voiced,
            (sure + _SOLOIST_WEIGHT * voiced if song.kind == "played" else sure | voiced)
            * (not song.has_tune),
            voiced * (song.kind == "sung"),
            voiced * (song.kind == "played"),
        ]
        return tracker_view(song.middle, _STEPS).astype(np.float16), np.stack(labels, 1, dtype="f4")

    def losses(self, batch: Any, kind: Any, seed: tf.Tensor) -> Tensors:
        view, labels = batch
        found = self.networks[0](tf.cast(view, tf.float32))
        found = {name: tf.reshape(x, [*labels.shape[:2], -1]) for name, x in found.items()}
        place, voiced, sure = labels[..., :1], labels[..., 1], labels[..., 2:4]
        bins = tf.range(found["bins"].shape[-1], dtype=tf.float32)
        wanted = tf.nn.softmax(-0.5 * tf.square((bins - place) / _BLUR_BINS))
        pitch = tf.reduce_mean(
            voiced * tf.nn.softmax_cross_entropy_with_logits(wanted, found["bins"])
        )
        errors = tf.nn.sigmoid_cross_entropy_with_logits(labels[..., 4:], found["voicing"])
        voicing = 3 * tf.reduce_mean(sure * errors)
        return {"pitch": pitch, "voicing": voicing, "total": pitch + voicing}


class SeparatorLesson(Lesson):
    """The shares drive the oscillators and a noise filter, whose sound is set against the lead."""

    def __init__(self, separator: LeadSeparator, tracker: LeadTracker) -> None:
        super().__init__(separator)
        self._track = tf.function(tracker.call, autograph=False)

    def example(self, song: Song) -> tuple[np.ndarray, ...]:
        found = self._track(tracker_view(song.middle, _STEPS)[None])
        bins, voicing = (found[name][0].numpy() for name in ("bins", "voicing"))
        track = decode_lead(bins, voicing, SONG.frame_count, (MIN_F0_HZ, MAX_F0_HZ))
        f0_hz, confidence = track.f0_hz, lead_confidence(*track)
        cut = harmonics.cut_harmonics(song.middle, f0_hz, SONG)
        noise = harmonics.noise_spectra(song.middle, cut, f0_hz, SONG)
        view = separator_view(song.middle, song.side, cut, noise, f0_hz, confidence, SONG)
        cells = harmonics.cell_places(f0_hz, noise.shape[1], PITCH_SAMPLE_RATE).astype(np.int16)
        sounds = song.lead.samples.astype(np.float32), song.middle
        return view.astype(np.float16), f0_hz, cut.core, cut.fringe, noise.copy(), cells, *sounds

    def losses(self, batch: Any, kind: Any, seed: tf.Tensor) -> Tensors:
        view, f0_hz, core, fringe, noise, cells, lead, mix = batch
        shares = self.networks[0](tf.cast(view, tf.float32))["shares"]
        made = _oscillated(shares, f0_hz, core, fringe) + _filtered(shares, noise, cells)
        # Against the backing's level too, so that a passage without a lead has a scale.
        scale = tf.math.rsqrt(
            tf.reduce_mean(lead**2 + 0.1 * (mix - lead) ** 2, 1, keepdims=True) + 1e-9
        )
        lead, made = lead * scale, made * scale
        # The spectral loss hears no phase, and subtracting the lead from the mix needs it.
        waveform = tf.reduce_mean(
            tf.math.log(tf.reduce_mean(tf.square(made - lead), axis=1) + 0.01)
        )
        spectral = 0.05 * spectral_loss(lead, made, fft_sizes=(1024,))
        return {"waveform": waveform, "spectral": spectral, "total": waveform + spectral}


def _oscillated(
    shares: tf.Tensor, f0_hz: tf.Tensor, core: tf.Tensor, fringe: tf.Tensor
) -> tf.Tensor:
    before, after = shares[:, :-1, None, :, :2], shares[:, 1:, None, :, :2]
    between = [
        before + (after - before) * i / FRAMES_PER_SEARCH_FRAME
        for i in range(FRAMES_PER_SEARCH_FRAME)
    ]
    frames = tf.reshape(tf.concat(between, 2), [shares.shape[0], -1, harmonics.HARMONICS, 2])
    of_core, of_fringe = tf.unstack(tf.concat([frames, shares[:, -1:, :, :2]], 1), axis=3)
    real, imaginary = (
        of_core * part(core) + of_fringe * part(fringe) + 1e-9
        for part in (tf.math.real, tf.math.imag)
    )
    amplitudes, phases_rad = tf.sqrt(real**2 + imaginary**2), tf.atan2(imaginary, real)
    return harmonic_oscillator(
        HarmonicControls(f0_hz, tf.ones_like(f0_hz), amplitudes, phases_rad), SONG
    )


def _filtered(shares: tf.Tensor, noise: tf.Tensor, cells: tf.Tensor) -> tf.Tensor:
    rows = tf.reshape(shares[..., 2:], [*shares.shape[:2], -1])
    mask = tf.gather(rows, tf.cast(cells, tf.int32), batch_dims=2)
    window = centred_hann(harmonics.NOISE_WINDOW_S, PITCH_SAMPLE_RATE)
    half = len(window) // 2
    frames = tf.signal.irfft(tf.complex(mask * tf.math.real(noise), mask * tf.math.imag(noise)))
    frames = tf.concat([frames[..., -half:], frames[..., : half + 1]], 2) * (
        window / harmonics.WINDOW_OVERLAP
    )
    return tf.signal.overlap_and_add(frames, STEP_SAMPLES)[:, half : half + SONG.sample_count]
