"""Audio files out.

The samples first go to a nameless temporary file. So the peak and the length are known before
encoding starts, in bounded memory, and a killed process leaves next to nothing behind.
"""

import os
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np
import soundfile
import soxr

from resine.core.audio import Audio
from resine.core.errors import AudioError
from resine.files.atomic import naming_write_errors, replacing
from resine.files.encoding import FLOAT_BITS, VORBIS_ORDER, Encoding, format_of
from resine.files.loop_mending import mend_loops
from resine.files.metadata.values import BACK_AND_FORTH, Loop, Metadata
from resine.files.metadata.writing import add_metadata, has_own_layout, left_out
from resine.files.reading import open_audio

_BLOCK_SAMPLES = 2**15  # libsndfile's Vorbis encoder overflows its stack on long blocks.
_LARGEST_WAV_BYTES = 2**32 - 2**27  # with room for metadata
_MOST_MENDED_LOOPS = 128  # A damaged file can list millions.
_VORBIS_SURROUND_RATES_HZ = (40_000, 70_000)
_LOSSY_HEADROOM = 0.995  # The overshoot differs a little each time that a sound is encoded.


def save_audio(
    audio: Audio,
    path: str | os.PathLike[str],
    *,
    bit_depth: int | None = None,
    sample_rate: int | None = None,
) -> None:
    """Write WAV, FLAC, MP3 or Ogg by the extension, replacing any file of that name.

    Sound that peaks over full scale is turned down to fit, with a warning, because players would
    clip it. Give `bit_depth=32` to keep its level in a float WAV.

    Args:
        audio: The sound.
        path: The file.
        bit_depth: 16, 24 or 32 (float); by default the most that the format has.
        sample_rate: In hertz; by default the audio's own.

    Example:
        >>> resine.save_audio(audio, "take.flac", bit_depth=16, sample_rate=48000)
        >>> resine.load_audio("take.flac").sample_count
        48000
    """
    path = Path(path)
    encoding = Encoding(format_of(path), bit_depth, sample_rate)
    for warning in write_audio([[audio]], [path], encoding):
        warnings.warn(f"{path}: {warning}", stacklevel=2)


def write_audio(
    pieces: Iterable[Sequence[Audio]],
    paths: Sequence[Path],
    encoding: Encoding,
    metadata: Callable[[], Metadata] = Metadata,
    *,
    keeps_level: bool = False,
    mends_loops: bool = False,
) -> list[str]:
    """Write a stream whose every piece holds one block for each path, and return the warnings.

    Files written together are turned down together, so stems still sum to their mix. `metadata` is
    called once the stream has ended. With `keeps_level`, a float WAV is never turned down. With
    `mends_loops`, and after any resampling, the metadata's loops are made to join without a click.
    """
    keeps_level = encoding.stored_bits == FLOAT_BITS and (keeps_level or bool(encoding.bit_depth))
    with naming_write_errors(paths[0], AudioError), ExitStack() as stack:
        spools: list[_Spool] = []
        for blocks in pieces:
            for path, block in zip(paths[len(spools) :], blocks, strict=False):
                encoding.check_channels(path, block.channel_count)
                path.parent.mkdir(parents=True, exist_ok=True)
                file = stack.enter_context(tempfile.TemporaryFile(dir=path.parent, prefix="."))
                spools.append(_Spool(path, file, block, encoding.rate_for(block.sample_rate)))
            for spool, block in zip(spools, blocks, strict=True):
                spool.add(block.samples.T)
        if not spools:
            raise AudioError(f"{paths[0]}: there are no samples to write")
        for spool in spools:
            spool.finish()
        carried, partials = metadata(), [stack.enter_context(replacing(path)) for path in paths]
        if carried.loops and (mends_loops or spools[0].sample_rate != spools[0].source_rate):
            _mend(spools, carried.loops, encoding)
        peak = max(spool.peak for spool in spools)
        while True:
            divisor = 1 if keeps_level else max(peak, 1)
            pairs = zip(spools, partials, strict=True)
            decoded_peak = max(_encode(*pair, encoding, divisor, carried) for pair in pairs)
            if encoding.stored_bits or decoded_peak <= 1:
                break
            peak = decoded_peak * divisor / _LOSSY_HEADROOM  # MP3 and Vorbis add to the peaks.
    return [*_warnings(spools[0], encoding, peak, keeps_level), *left_out(carried, encoding.format)]


class _Spool:
    """One output's samples at their final rate, as [samples, channels] floats on disk."""

    def __init__(self, path: Path, file: IO[bytes], first: Audio, sample_rate: int) -> None:
        self.path, self.sample_rate, self.channel_count = path, sample_rate, first.channel_count
        self.source_rate = first.sample_rate
        self.sample_count, self.peak = 0, 0.0
        self._file = file
        self._resampler = None
        if sample_rate != self.source_rate:
            self._resampler = soxr.ResampleStream(self.source_rate, sample_rate, self.channel_count)

    def add(self, samples: np.ndarray, last: bool = False) -> None:
        samples = np.ascontiguousarray(samples)
        if not np.isfinite(peak := _peak(samples)):
            raise AudioError(f"{self.path}: the audio has NaN or infinite samples")
        if self._resampler:
            samples = self._resampler.resample_chunk(samples, last)
            peak = _peak(samples)
        self.peak = max(self.peak, peak)
        self.sample_count += len(samples)
        self._file.write(samples.ravel().data)

    def finish(self) -> None:
        self.add(np.zeros((0, self.channel_count), np.float32), last=True)
        if self.sample_count == 0:
            if not self._resampler:
                raise AudioError(f"{self.path}: there are no samples to write")
            self._file.write(bytes(4 * self.channel_count))  # less than one sample at the new rate
            self.sample_count = 1

    def mapped(self) -> np.ndarray:
        self._file.flush()
        return np.memmap(self._file, np.float32, "r+", 0, (self.sample_count, self.channel_count))

    def blocks(self) -> Iterator[np.ndarray]:
        self._file.seek(0)
        while content := self._file.read(4 * self.channel_count * _BLOCK_SAMPLES):
            yield np.frombuffer(content, np.float32).reshape(-1, self.channel_count)


def _mend(spools: list[_Spool], loops: Sequence[Loop], encoding: Encoding) -> None:
    """Only WAV holds several loops, and loops that turn back, which make no jump."""
    jumping = [loop for loop in loops if loop.direction != BACK_AND_FORTH]
    loops = jumping[:_MOST_MENDED_LOOPS] if encoding.format == "wav" else loops[:1]
    rate, count = spools[0].sample_rate, spools[0].sample_count
    spans = [loop.span(rate, count) for loop in loops]
    mend_loops([spool.mapped() for spool in spools], spans, rate)
    for spool in spools:
        spool.peak = max(map(_peak, spool.blocks()))


def _peak(samples: np.ndarray) -> float:
    """NaN if any sample is."""
    return float(np.maximum(samples.max(initial=0), -samples.min(initial=0)))


def _encode(
    spool: _Spool, partial: Path, encoding: Encoding, divisor: float, metadata: Metadata
) -> float:
    """Return the peak that a player will decode from MP3 or Ogg."""
    settings = _settings(spool, encoding, metadata)
    order = metadata.channel_order
    if encoding.format == "ogg" and (vorbis := VORBIS_ORDER.get(spool.channel_count)):
        order = [order[index] for index in vorbis] if order else vorbis
    dither = np.random.default_rng(0)
    try:
        with partial.open("w+b") as raw:
            rate, channels = _encoder_rate(spool, encoding), spool.channel_count
            with soundfile.SoundFile(
                raw.fileno(), "w", rate, channels, closefd=False, **settings
            ) as file:
                for block in spool.blocks():
                    samples = (block[:, order] if order else block) / divisor
                    if encoding.stored_bits in (16, 24):
                        samples = _quantized(samples, encoding.stored_bits, dither)
                    file.write(samples)
        add_metadata(partial, encoding.format, metadata, spool.sample_rate, spool.sample_count)
        count, peak = _read_back(partial, encoding)
        if count < spool.sample_count:
            raise AudioError("too short")
        return peak
    except (soundfile.LibsndfileError, AudioError, AssertionError, ValueError) as error:
        # libsndfile also hides the system's reason. Writing more brings the same error out.
        with partial.open("ab") as raw:
            raw.write(bytes(2**20))
        raise AudioError(f"{spool.path}: cannot be written; the encoder failed") from error


def _encoder_rate(spool: _Spool, encoding: Encoding) -> int:
    """At the usual rates, Vorbis takes six channels for 5.1 and keeps only the bass of the last.

    So it is told a rate just outside them. Only its model of hearing depends on the rate, and
    `add_metadata` puts the true one in the header.
    """
    rate, (low, high) = spool.sample_rate, _VORBIS_SURROUND_RATES_HZ
    if encoding.format == "ogg" and spool.channel_count == 6 and low <= rate <= high:
        return low - 1 if rate < (low + high) / 2 else high + 1
    return rate


def _read_back(path: Path, encoding: Encoding) -> tuple[int, float]:
    """libsndfile drops errors from its compressing encoders, so only decoding those is proof."""
    file = open_audio(path)
    if encoding.format == "wav" and file.sample_count is not None:
        return file.sample_count, 0
    blocks = [(block.sample_count, _peak(block.samples)) for block in file.blocks()]
    return sum(count for count, _ in blocks), max(peak for _, peak in blocks)


def _settings(spool: _Spool, encoding: Encoding, metadata: Metadata) -> dict[str, Any]:
    if encoding.format == "mp3":
        return {"format": "MP3", "bitrate_mode": "VARIABLE", "compression_level": 0.0}
    if encoding.format == "ogg":
        return {"format": "OGG", "subtype": "VORBIS", "compression_level": 0.2}
    bits = encoding.stored_bits or FLOAT_BITS
    container = encoding.format.upper()
    if container == "WAV" and has_own_layout(metadata, spool.channel_count):
        container = "WAVEX"
    size = spool.sample_count * spool.channel_count * bits // 8
    if encoding.format == "wav" and size > _LARGEST_WAV_BYTES:
        container = "RF64"
    return {"format": container, "subtype": "FLOAT" if bits == FLOAT_BITS else f"PCM_{bits}"}


def _quantized(samples: np.ndarray, bits: int, dither: np.random.Generator) -> np.ndarray:
    """Rounded to `bits`, in the top of an int32. Exact values, such as silence, get no dither."""
    full_scale = 2 ** (bits - 1)
    steps = samples.astype(np.float64) * full_scale
    if bits == 16:
        steps += dither.triangular(-1, 0, 1, steps.shape) * (steps != np.rint(steps))
    return np.clip(np.rint(steps), -full_scale, full_scale - 1).astype(np.int32) << (32 - bits)


def _warnings(spool: _Spool, encoding: Encoding, peak: float, keeps_level: bool) -> list[str]:
    found = []
    if encoding.sample_rate is None and spool.sample_rate != spool.source_rate:
        found.append(
            f"{encoding.format.upper()} cannot hold {spool.source_rate} Hz, so the output is "
            f"resampled to {spool.sample_rate} Hz"
        )
    if (over_db := round(20 * np.log10(max(peak, 1)), 2)) > 0:
        found.append(
            f"the output peaks {over_db} dB over full scale; 32-bit float keeps that, but it may "
            "clip when played"
            if keeps_level
            else f"the output is turned down by {over_db} dB so that it does not clip"
        )
    return found
