import numpy as np
import pytest
import soundfile

from resine.files.mixdown import mixed_down
from resine.files.reading import open_audio
from tests.signals import error_db, tone, white_noise

TONE, NOISE = tone(220), white_noise()


@pytest.mark.parametrize(
    ("channels", "expected", "warns"),
    [
        ([TONE, NOISE], (TONE + NOISE) / 2, False),
        ([0 * TONE, TONE], TONE / 2, False),
        ([TONE, -0.1 * TONE], 0.45 * TONE, False),
        ([TONE, -TONE], TONE, True),
        ([-0.8 * TONE, TONE], 0.9 * TONE, True),
    ],
    ids=["unrelated", "one side", "slightly opposed", "opposite", "opposite and unequal"],
)
def test_the_mix_is_the_mean_unless_that_would_cancel(channels, expected, warns, tmp_path):
    soundfile.write(tmp_path / "a.wav", np.transpose(channels), 16000, "FLOAT")
    mono = mixed_down(open_audio(tmp_path / "a.wav"))
    assert mono.channel_count == 1
    assert error_db(np.hstack([block.samples for block in mono.blocks()]), expected) < -120
    assert any("opposite phase" in warning for warning in mono.warnings) == warns
