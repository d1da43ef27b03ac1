"""Play every note of an instrument at three dynamics, as material for a shipped timbre.

python scripts/play_soundfont.py FluidR3_GM.sf2 violin notes/violin
"""

import argparse
from pathlib import Path

import resine
from resine.training.data.soundfont import SAMPLE_RATE, play_notes

# General MIDI program (from 0), and the lowest and highest MIDI note.
INSTRUMENTS = {"violin": (40, 55, 88), "flute": (73, 60, 91), "trumpet": (56, 53, 84)}
VELOCITIES = (55, 85, 115)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("soundfont", type=Path)
    parser.add_argument("instrument", choices=INSTRUMENTS)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    program, low, high = INSTRUMENTS[arguments.instrument]
    notes = [(note, velocity) for note in range(low, high + 1) for velocity in VELOCITIES]
    played = play_notes(arguments.soundfont, program, notes)
    for (note, velocity), samples in zip(notes, played, strict=True):
        path = arguments.folder / f"note{note}-velocity{velocity}.wav"
        resine.save_audio(resine.Audio(samples, SAMPLE_RATE), path)


if __name__ == "__main__":
    main()
