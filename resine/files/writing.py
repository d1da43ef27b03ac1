"""Audio files out."""

import os
from pathlib import Path

import soundfile

from resine.core.audio import Audio
from resine.core.errors import AudioError
from resine.files.atomic import replacing


def save_audio(audio: Audio, path: str | os.PathLike[str]) -> None:
    """Write a 32-bit float WAV file, which cannot clip."""
    try:
        with replacing(Path(path)) as partial:
            soundfile.write(partial, audio.samples.T, audio.sample_rate, "FLOAT", format="WAV")
    except (OSError, soundfile.LibsndfileError) as error:
        raise AudioError(f"{path}: cannot be written ({error})") from error
