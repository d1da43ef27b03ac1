import numpy as np
import pytest

from resine.dsp.describe.polyphony import warning_of_chords
from tests.judging import analysed, melody, midi_hz, vowel
from tests.signals import tone, white_noise


def seems_polyphonic(analysis):
    list(warning_of_chords([analysis], warnings := []))
    return bool(warnings)


@pytest.mark.parametrize("harmonics", [1, 8])
@pytest.mark.parametrize("notes", [(60, 64, 67), (57, 60, 64), (60, 66), (72, 76, 79)])
def test_chords_are_noticed(notes, harmonics):
    chord = sum(tone(hz, harmonics=harmonics, peak=0.2) for hz in midi_hz(notes))
    assert seems_polyphonic(analysed(chord))


@pytest.mark.parametrize(
    "samples",
    [
        melody([57, 64, 60, 69, 55, 62], 0.25, vibrato=0.4),
        vowel(95),
        tone(60, harmonics=1),
        tone(220) + white_noise(rms=0.2),
        white_noise(),
        np.zeros(8000),
    ],
    ids=["melody", "vowel", "low sine", "noisy tone", "noise", "silence"],
)
def test_single_voices_and_noise_are_not(samples):
    assert not seems_polyphonic(analysed(samples))
