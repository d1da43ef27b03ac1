import numpy as np
import pytest

from resine.core.analysis import Sinusoids
from resine.dsp.sinusoids.tracks import frame_of, track_partials


@pytest.fixture
def shuffled():
    """A glide, a steady partial and one that comes and goes, in new slots every frame."""
    rng, frames = np.random.default_rng(0), np.arange(60)
    hz = np.column_stack([400 + 3 * frames, np.full(60, 900), np.full(60, 200)])
    amplitudes = np.array([0.3, 0.2, 0.1]) * np.column_stack([frames >= 0] * 2 + [frames % 30 > 9])
    order = rng.permuted(np.tile(np.arange(3), (60, 1)), axis=1)
    hz, amplitudes = (np.take_along_axis(x, order, 1).astype(np.float32) for x in (hz, amplitudes))
    return Sinusoids(hz, amplitudes[None], np.zeros_like(amplitudes)[None])


def test_each_partial_keeps_one_slot_and_fades_at_its_own_frequency(shuffled):
    tracked = track_partials(shuffled)
    by_level = np.argsort(-tracked.amplitudes[0].max(axis=0))
    glide, steady, broken = tracked.frequencies_hz.T[by_level]
    assert glide.tolist() == list(range(400, 580, 3))
    assert set(steady) == {900}
    assert np.flatnonzero(broken == 200).tolist() == [*range(9, 31), *range(39, 60)]
    assert tracked.amplitudes.sum(axis=2) == pytest.approx(shuffled.amplitudes.sum(axis=2))


@pytest.mark.parametrize("seam", [9, 10, 30, 45])
def test_slots_carry_over_from_chunk_to_chunk(shuffled, seam):
    def part(frames):
        hz, amplitudes = shuffled.frequencies_hz[frames], shuffled.amplitudes[:, frames]
        return Sinusoids(hz, amplitudes, np.zeros_like(amplitudes))

    begun = track_partials(part(slice(seam + 1)))
    continued = track_partials(part(slice(seam, None)), frame_of(begun, seam))
    assert np.array_equal(continued.amplitudes, track_partials(shuffled).amplitudes[:, seam:])
