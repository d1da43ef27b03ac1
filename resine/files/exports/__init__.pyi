from .midi import write_midi as write_midi
from .picture import write_piano_roll as write_piano_roll
from .picture import write_picture as write_picture
