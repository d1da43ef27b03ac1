"""Finding where an encoder or a resampler has cut a recording's top off."""

import numpy as np

from resine.core.audio import Audio

_SIZE = 512
_LOWEST_HZ = 7000
_CLIFF_DB, _CLIFF_HZ = 15.0, 1000


def bandwidth_hz(audio: Audio) -> int:
    """The foot of the lowest cliff in the spectrum, or else half the sample rate."""
    rate, count = audio.sample_rate, audio.sample_count // _SIZE
    if count == 0 or rate / 2 < _LOWEST_HZ + _CLIFF_HZ:
        return rate // 2
    frames = audio.samples[0, : count * _SIZE].reshape(count, _SIZE)
    powers = np.square(np.abs(np.fft.rfft(frames * np.blackman(_SIZE))))
    # An encoder lets a little through now and then, which a mean would count.
    level_db = 10 * np.log10(np.median(powers, axis=0) + 1e-30)
    hz, width = np.fft.rfftfreq(_SIZE, 1 / rate), round(_CLIFF_HZ * _SIZE / rate)
    above_db = np.maximum.accumulate(level_db[::-1])[::-1]
    below_db = np.median(np.lib.stride_tricks.sliding_window_view(level_db, width), axis=1)
    tops = np.arange(width, len(hz) - width // 2)
    drops_db = below_db[tops - width] - above_db[tops + width // 2]
    cliffs = tops[(drops_db > _CLIFF_DB) & (hz[tops] >= _LOWEST_HZ)]
    return round(hz[cliffs[0]]) if len(cliffs) else rate // 2
