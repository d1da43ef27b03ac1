"""`resine notes`"""

from typing import Annotated

import typer

from resine.app.batch.planning import output_file
from resine.app.batch.tasks import NotesTask
from resine.app.cli import options
from resine.app.cli.running import Work, batch_command
from resine.core.decoding import MAX_F0_HZ, MIN_F0_HZ
from resine.core.errors import OptionError
from resine.edit.recipe import Recipe
from resine.files.exports.midi_options import MidiOptions
from resine.inference.fingerprints import ChordModelChoice, LeadModelChoice, ModelChoice
from resine.pretrained.chords import DEFAULT_CHORD_MODEL
from resine.pretrained.folder import DEFAULT_MODEL

_MIDI = "MIDI"

Picture = Annotated[bool, typer.Option("--picture", help="Also draw a piano roll, NAME.notes.png.")]
Tempo = Annotated[
    float,
    typer.Option(
        metavar="BPM", help="From 20 to 400. The notes keep their times.", rich_help_panel=_MIDI
    ),
]
Quantize = Annotated[
    str | None,
    typer.Option(
        metavar="VALUE",
        help="Round starts and ends to a note value at that tempo, such as 1/16 or 1/8t.",
        rich_help_panel=_MIDI,
    ),
]
Bends = Annotated[
    bool, typer.Option(help="Follow each note's pitch curve with bends.", rich_help_panel=_MIDI)
]
ChordModel = Annotated[str, typer.Option(metavar="DIR", help="A trained chord model's folder.")]


@batch_command
def notes(
    inputs: options.Inputs,
    output: options.OutputOrBeside = None,
    part: options.Part = None,
    picture: Picture = False,
    tempo: Tempo = 120,
    quantize: Quantize = None,
    bends: Bends = True,
    fmin: options.Fmin = MIN_F0_HZ,
    fmax: options.Fmax = MAX_F0_HZ,
    model: options.Model = DEFAULT_MODEL,
    lead_model: options.LeadModel = None,
    chord_model: ChordModel = DEFAULT_CHORD_MODEL,
) -> Work:
    """Write each recording's notes, of a line, chords or a song, to NAME.notes.csv and NAME.mid."""
    if (file := output_file(inputs, output)) and file.suffix.lower() != ".csv":
        raise OptionError(
            f"{file}: the output must be a folder or end in .csv; the MIDI file goes beside it"
        )
    task = NotesTask(
        model=ModelChoice.find(model),
        lead_model=LeadModelChoice.find(lead_model),
        chord_model=ChordModelChoice.find(chord_model),
        recipe=Recipe(part=part, fmin=fmin, fmax=fmax),
        midi=MidiOptions(tempo, quantize, bends),
        picture=picture,
    )
    return Work(task, inputs, output)
