"""The chord path: from the sinusoidal encoder to the keys that sound."""

import numpy as np

from resine.dsp.notes.chord_features import key_grid, tuning_phasor
from resine.dsp.notes.chords import Roll, measure_keys
from resine.dsp.pitch.tracking import chance
from resine.inference.model import Model, run_network
from resine.inference.pitch import EncodedWindow
from resine.pretrained.chords import CHORD_NETWORK


class ChordListener:
    """Hears consecutive windows of a recording, and lays the keys on its tuning so far."""

    def __init__(self, chord_model: Model) -> None:
        self._chord_model = chord_model
        self._phasor, self._tuning_semitones = 0j, 0.0

    def roll(self, encoded: EncodedWindow) -> Roll:
        narrow, proposals, _, heard = encoded
        self._phasor += tuning_phasor(heard)
        # The nearest turn to the last, or else a quarter tone could flip every key at a seam.
        change = np.angle(self._phasor) / (2 * np.pi) - self._tuning_semitones
        self._tuning_semitones += float(change - round(change))
        logits = run_network(
            self._chord_model,
            CHORD_NETWORK,
            ["sounding", "starting"],
            block=260,
            context=self._chord_model.folder.config.reach_steps,
            grid=key_grid(narrow, proposals, heard, self._tuning_semitones),
        )
        # The longest window's peaks are the most exact among close partials.
        exact_hz = np.where(proposals.peak_hz[..., 0] > 0, proposals.peak_hz[..., 0], heard.hz)
        measured = measure_keys(heard._replace(hz=exact_hz), self._tuning_semitones)
        parts = (*map(chance, logits), *measured)
        return Roll(*(part.astype(np.float16) for part in parts))
