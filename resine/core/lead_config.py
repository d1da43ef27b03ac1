"""What the lead model is made of. Saved as JSON beside its weights."""

from dataclasses import dataclass

# The tracker looks at five of the pitch grid's bins to a semitone, from 61 Hz up.
FIRST_BIN, BINS_PER_SEMITONE = 75, 5
HEARD_SEMITONES, LEAD_SEMITONES = 84, 56  # to 7.8 kHz, and to 1.55 kHz
POOLED_STEPS = 16  # Both networks take a multiple of this many 20 ms steps.


@dataclass(frozen=True)
class LeadConfig:
    tracker_width: int = 48
    separator_width: int = 48
