"""Every loss, by name, for real, synthetic and mixed batches. Audio is at an RMS of 1."""

from collections.abc import Mapping

import tensorflow as tf

from resine.core.grid import FRAMES_PER_PITCH_FRAME, FRAMES_PER_SEARCH_FRAME, TimeGrid
from resine.dsp.spectra import fft_size
from resine.losses.basics import hz_to_midi, shares
from resine.losses.expected_mismatch import expected_excess
from resine.losses.harmonic import (
    harmonic_consistency_loss,
    harmonic_prior_loss,
    noise_consistency_loss,
)
from resine.losses.pitch import IN_TUNE_CENTS, activation_loss, tuning_loss, voicing_loss
from resine.losses.sinusoidal import (
    false_partial_loss,
    kernel_density_loss,
    matched_amplitudes,
    presence_loss,
    wasserstein_loss,
)
from resine.losses.spectral import spectral_loss
from resine.losses.two_way_mismatch import two_way_mismatch_loss
from resine.models.autoencoder import Outputs, PitchOutputs, ScoredSinusoids
from resine.synth.harmonic import HarmonicControls, harmonic_frequencies_hz
from resine.training.batches import TRUE_PARTIALS, Batch, Truth
from resine.training.tracks import TrackBatch

Losses = dict[str, tf.Tensor]

_SPECTRAL_WINDOWS_S = (0.012, 0.03, 0.064)
_OUTLIER_DENSITY = 1e-3
_OWN_CANDIDATES = 8
_INAUDIBLE_NOISE = 2e-5  # as white noise, about 55 dB below the audio


def total_loss(losses: Losses, weights: Mapping[str, float]) -> tf.Tensor:
    terms = [
        weights[name] * loss for name, loss in losses.items() if name != "total" and weights[name]
    ]
    return tf.add_n([tf.constant(0.0), *terms])


def compute_losses(batch: Batch, outputs: Outputs, grid: TimeGrid) -> Losses:
    """The unweighted losses that apply to this batch and this model."""
    sinusoids = _sample_sinusoids(outputs.sinusoids, batch)
    losses = _sinusoid_losses(batch, sinusoids) | _mismatch_loss(batch, outputs, sinusoids)
    if outputs.pitch:
        losses |= pitch_losses(batch, outputs.pitch)
    if outputs.refined:
        error_cents = 100 * (
            hz_to_midi(outputs.refined.f0_hz) - hz_to_midi(batch.truth.refiner_target_hz)
        )
        losses |= refiner_losses(error_cents, outputs.refined.voicing_logits, batch.truth)
        losses["mismatch/voicing"] += voicing_loss(
            outputs.refined.voicing_logits, batch.own.voiced, batch.own.voicing_weights
        )
    stages = {"sinusoidal": outputs.sinusoidal_sound, "harmonic": outputs.harmonic_sound}
    for stage, sound in stages.items():
        if sound and batch.sound:
            losses[f"spectral/{stage}"] = training_spectral_loss(
                batch.sound.audio, sound.audio, grid
            )
            losses[f"consistency/true_{stage}_noise"] = noise_consistency_loss(
                _noise_level(_sample(sound.noise_magnitudes, batch, frames_per_row=1)),
                _noise_level(batch.truth.noise_magnitudes),
                frame_weights=batch.truth.known[:, None],
            )
    if outputs.harmonics:
        losses |= _harmonic_losses(batch, outputs, outputs.harmonics)
    return losses


def pitch_losses(batch: Batch, pitch: PitchOutputs) -> Losses:
    """The pitch network against the labels, and against what the audio says of itself."""
    truth, own = batch.truth, batch.own
    return {
        "pitch/activations": activation_loss(pitch.logits, truth.f0_hz, truth.pitch_weights),
        "pitch/voicing": voicing_loss(pitch.voicing_logits, truth.voiced, truth.tone_weights),
        "mismatch/expected": expected_excess(pitch.logits, own.mismatch, own.pitch_weights),
        "mismatch/voicing": voicing_loss(pitch.voicing_logits, own.voiced, own.voicing_weights),
    }


def refiner_losses(
    error_cents: tf.Tensor, voicing_logits: tf.Tensor, truth: Truth | TrackBatch
) -> Losses:
    """Its confidence is to be the chance that a frame is voiced and that its f0 is right."""
    right = tf.cast(tf.abs(error_cents) < IN_TUNE_CENTS, tf.float32)
    return {
        "pitch/refined_f0": tuning_loss(error_cents, truth.pitch_weights),
        "pitch/refined_voicing": voicing_loss(
            voicing_logits, truth.voiced * right, truth.voicing_weights
        ),
    }


def training_spectral_loss(target: tf.Tensor, audio: tf.Tensor, grid: TimeGrid) -> tf.Tensor:
    """The multi-scale spectral loss, with windows of the same duration at every sample rate."""
    return spectral_loss(
        target,
        audio,
        fft_sizes=[fft_size(round(s * grid.sample_rate)) for s in _SPECTRAL_WINDOWS_S],
        magnitude_weight=0.01,
        band_weight=1.5,
        convergence_weight=1.5,
        sample_rate=grid.sample_rate,
    )


def _sample(
    values: tf.Tensor, batch: Batch, frames_per_row: int = FRAMES_PER_PITCH_FRAME
) -> tf.Tensor:
    rows = batch.sampled_frames * (FRAMES_PER_SEARCH_FRAME // frames_per_row)
    return tf.gather(values, rows, batch_dims=1)


def _sample_sinusoids(sinusoids: ScoredSinusoids, batch: Batch) -> ScoredSinusoids:
    return ScoredSinusoids(*(_sample(part, batch, FRAMES_PER_SEARCH_FRAME) for part in sinusoids))


def _noise_level(magnitudes: tf.Tensor) -> tf.Tensor:
    """On a log scale quiet breath counts too; otherwise the partials would absorb it."""
    return tf.math.log(magnitudes + _INAUDIBLE_NOISE)


def _audibility(amplitudes: tf.Tensor) -> tf.Tensor:
    """Frame weights that keep near-silent frames, whose shares mean little, out of a loss."""
    total = tf.stop_gradient(tf.reduce_sum(amplitudes, axis=-1))
    return total / (total + 0.1)


def _sinusoid_losses(batch: Batch, sinusoids: ScoredSinusoids) -> Losses:
    hz, amplitudes, logits, peaks = sinusoids
    true_hz, true_amplitudes = batch.truth.partial_hz, batch.truth.partial_amplitudes
    known = batch.truth.known[:, None]
    sounding = known * _audibility(true_amplitudes) * _audibility(amplitudes)
    matched = matched_amplitudes(tf.stop_gradient(hz), true_amplitudes, true_hz)
    return {
        "consistency/true_density": kernel_density_loss(
            amplitudes,
            hz,
            true_amplitudes,
            true_hz,
            amplitude_weight=0.0,
            outlier_density=_OUTLIER_DENSITY,
            frame_weights=sounding,
        ),
        "consistency/true_transport": wasserstein_loss(
            shares(amplitudes), hz, shares(true_amplitudes), true_hz, frame_weights=sounding
        ),
        "consistency/true_presence": presence_loss(logits, peaks, matched, known),
        "consistency/true_absence": false_partial_loss(
            amplitudes, peaks, matched, known * (1 - _audibility(true_amplitudes)) ** 2
        ),
    }


def _mismatch_loss(batch: Batch, outputs: Outputs, sinusoids: ScoredSinusoids) -> Losses:
    """The one loss that trains both stages, so it reads the sinusoids ahead of the barrier."""
    weights = _audibility(sinusoids.amplitudes)
    if outputs.pitch:
        candidates_hz = _sample(outputs.pitch.f0_hz, batch)[..., None]
        weights *= tf.stop_gradient(_sample(outputs.pitch.confidence, batch))
    else:
        strongest = tf.math.top_k(sinusoids.amplitudes, _OWN_CANDIDATES).indices
        candidates_hz = tf.gather(sinusoids.frequencies_hz, strongest, batch_dims=2)
    loss = two_way_mismatch_loss(
        candidates_hz, sinusoids.frequencies_hz, sinusoids.amplitudes, frame_weights=weights
    )
    return {"mismatch/two_way": loss}


def _harmonic_losses(batch: Batch, outputs: Outputs, harmonics: HarmonicControls) -> Losses:
    assert outputs.pitch is not None
    f0_hz = _sample(outputs.pitch.f0_hz, batch)
    amplitude = _sample(harmonics.amplitude, batch, frames_per_row=1)
    distribution = _sample(harmonics.distribution, batch, frames_per_row=1)
    missing = tf.maximum(TRUE_PARTIALS - tf.shape(distribution)[-1], 0)
    distribution = tf.pad(distribution, [[0, 0], [0, 0], [0, missing]])[..., :TRUE_PARTIALS]
    amplitudes = amplitude[..., None] * distribution
    sinusoids = _sample_sinusoids(outputs.barred_sinusoids, batch)
    true_amplitudes = batch.truth.harmonic_amplitudes
    against_truth = harmonic_consistency_loss(
        amplitude,
        tf.reduce_sum(true_amplitudes, axis=-1),
        distribution,
        shares(true_amplitudes),
        f0_hz,
        _sample(batch.truth.f0_hz, batch),
        audible_amplitude=0.05,
        frame_weights=batch.truth.known[:, None] * _sample(batch.truth.voicing_weights, batch),
    )
    return {
        "consistency/between_stages": kernel_density_loss(
            amplitudes,
            harmonic_frequencies_hz(f0_hz, distribution),
            sinusoids.amplitudes,
            sinusoids.frequencies_hz,
            amplitude_weight=0.0,
            outlier_density=_OUTLIER_DENSITY,
            frame_weights=_audibility(amplitudes) * _audibility(sinusoids.amplitudes),
        ),
        "consistency/true_amplitude": against_truth.amplitude,
        "consistency/true_distribution": against_truth.distribution,
        "consistency/true_f0": against_truth.f0,
        "prior/harmonic": harmonic_prior_loss(distribution),
    }
