"""Audio files in."""

import os
from pathlib import Path

import numpy as np
import soundfile

from resine.core.audio import Audio
from resine.core.errors import AudioError


def load_audio(path: str | os.PathLike[str]) -> Audio:
    """Read a whole file at its own rate, with all its channels."""
    path = Path(path)
    try:
        if path.stat().st_size == 0:
            raise AudioError(f"{path}: the file is empty")
        try:
            samples, sample_rate = soundfile.read(path, dtype="float32", always_2d=True)
            audio = Audio(np.ascontiguousarray(samples.T), sample_rate)
        except soundfile.LibsndfileError:
            audio = _decode_with_ffmpeg(path)
    except OSError as error:
        raise AudioError(f"{path}: {(error.strerror or str(error)).lower()}") from error
    if audio.sample_count == 0:
        raise AudioError(f"{path}: the file holds no samples")
    return audio


def _decode_with_ffmpeg(path: Path) -> Audio:
    import av

    try:
        with av.open(str(path)) as container:
            resampler = av.AudioResampler("fltp")
            frames = [
                out for frame in container.decode(audio=0) for out in resampler.resample(frame)
            ]
            return Audio(np.hstack([frame.to_ndarray() for frame in frames]), frames[0].sample_rate)
    except (av.FFmpegError, IndexError, ValueError) as error:
        raise AudioError(f"{path}: not an audio file that can be read") from error
