"""The lead of a mix: the tracker finds its pitch, and then the separator takes it out."""

from collections.abc import Iterable, Iterator

import numpy as np

from resine.core.analysis import Pitch
from resine.core.audio import Audio
from resine.core.chunks import ANALYSIS_MARGIN_S, Window, section_grid, windows
from resine.core.grid import FRAME_RATE_HZ, FRAMES_PER_SEARCH_FRAME, TimeGrid
from resine.core.lead_config import POOLED_STEPS
from resine.dsp.lead import harmonics
from resine.dsp.lead.features import separator_view
from resine.dsp.lead.spectrum import is_silent, tracker_view
from resine.dsp.lead.stereo import middle, placed
from resine.dsp.lead.track import decode_lead, lead_confidence, sounding_gains, stands_out
from resine.dsp.pitch.salience import PITCH_SAMPLE_RATE, at_pitch_rate
from resine.dsp.pitch.tracking import SILENCE_LOGIT
from resine.inference.model import Model, run_network
from resine.inference.pitch import RangeHz
from resine.pretrained.lead import SEPARATOR, TRACKER

_BLOCK_STEPS, _CONTEXT_STEPS = 40 * POOLED_STEPS, 3 * POOLED_STEPS


def follow_lead(blocks: Iterable[Audio], lead_model: Model, range_hz: RangeHz) -> Pitch:
    """Every 5 ms. It is unvoiced in the rests, and throughout if there is no lead."""
    curves = []
    for window in windows(blocks, margin_s=ANALYSIS_MARGIN_S):
        (mono,) = at_pitch_rate(middle(window.samples)[None], window.grid.sample_rate)
        frame_count = window.grid.frame_count
        view = tracker_view(mono, frame_count // FRAMES_PER_SEARCH_FRAME + 1)
        bins, voicing = _run(lead_model, TRACKER, ["bins", "voicing"], view)
        # The view knows no level, so it cannot tell silence from a sound.
        voicing[is_silent(mono, len(view))] = SILENCE_LOGIT
        track = decode_lead(bins, voicing, frame_count, range_hz)
        curves.append([curve[window.own_rows()] for curve in track])
    f0_hz, sung, played = map(np.concatenate, zip(*curves, strict=True))
    confidence = lead_confidence(f0_hz, sung, played) * stands_out(f0_hz, sung, played)
    return Pitch(np.arange(len(f0_hz)) / FRAME_RATE_HZ, f0_hz, confidence)


def take_lead(blocks: Iterable[Audio], pitch: Pitch, lead_model: Model) -> Iterator[Audio]:
    """The lead's sound in each channel. It is exactly zero in the rests."""
    gains = sounding_gains(pitch.voiced)
    for window in windows(blocks, kept=True, margin_s=ANALYSIS_MARGIN_S):
        grid = window.grid
        frames = grid.start_frame + np.arange(grid.frame_count)
        f0_hz, confidence, sounding = (
            curve.take(frames, mode="clip") for curve in (pitch.f0_hz, pitch.confidence, gains)
        )
        lead = np.zeros_like(window.samples)
        if sounding.any():
            lead = _separated(window, f0_hz, confidence, lead_model)
            lead *= np.interp(grid.positions(), np.arange(len(frames)), sounding).astype(np.float32)
        own = section_grid(grid, window.start_frame, window.stop_frame)
        first = own.start_sample - grid.start_sample
        yield Audio(lead[:, first : first + own.sample_count], grid.sample_rate)


def _separated(
    window: Window, f0_hz: np.ndarray, confidence: np.ndarray, model: Model
) -> np.ndarray:
    """The lead in each channel. The shares are judged at 16 kHz, whatever the rate."""
    grid, mono = window.grid, middle(window.samples)
    hop = PITCH_SAMPLE_RATE // FRAME_RATE_HZ
    narrow_grid = TimeGrid(PITCH_SAMPLE_RATE, (grid.frame_count - 1) * hop)
    both = at_pitch_rate(np.stack([mono, window.samples[0] - mono]), grid.sample_rate)
    both = both[:, : narrow_grid.sample_count]
    narrow, narrow_side = np.pad(both, [(0, 0), (0, narrow_grid.sample_count - both.shape[1])])
    cut = harmonics.cut_harmonics(narrow, f0_hz, narrow_grid)
    noise = harmonics.noise_spectra(narrow, cut, f0_hz, narrow_grid)
    view = separator_view(narrow, narrow_side, cut, noise, f0_hz, confidence, narrow_grid)
    (shares,) = _run(model, SEPARATOR, ["shares"], view)
    shares[..., 2:] **= 2  # Doubtful noise stays in the backing, which would otherwise have holes.
    return placed(harmonics.play_shares(shares, mono, cut, f0_hz, grid), window.samples, mono, grid)


def _run(model: Model, network: str, outputs: list[str], view: np.ndarray) -> list[np.ndarray]:
    whole = np.pad(view, [(0, -len(view) % POOLED_STEPS), (0, 0), (0, 0)], "edge")
    results = run_network(
        model, network, outputs, block=_BLOCK_STEPS, context=_CONTEXT_STEPS, view=whole
    )
    return [result[: len(view)] for result in results]
