"""A song's lead from a stem that was made elsewhere: at the mix's rate, time and level."""

import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import soxr

from resine.core.audio import Audio, joined
from resine.core.errors import OptionError
from resine.core.grid import FRAME_RATE_HZ
from resine.core.streams import in_step
from resine.edit.rests import frame_powers, gate, gated
from resine.edit.stem_fit import StemFit, fit_stem, rough_delay
from resine.files.reading import open_audio
from resine.files.spooling import Spool

Read = Callable[[], Iterable[Audio]]

_SEARCH_RATE_HZ = 4000
_SEARCHED_S, _FITTED_S = 120, 20  # of the stem's loudest passage
_LEAST_AGREEMENT = 0.25  # Another song's stem reaches 0.1, and a true one 10 dB down at least 0.4.
_LEAST_FOUND_SHARE = 0.6  # of the whole stem, once it is in place
_WHOLE_SAMPLES = 0.05  # A delay this near to a whole number is one, and needs no filter.
_FILTER_REACH = 32
_REST_POWER = 10 ** (-50 / 10)  # of the loudest frame
_BLOCK_SAMPLES = 2**16


def lead_from_stem(path: Path, read_mix: Read) -> Spool[Audio]:
    """Like a lead that Resine takes out, it is as long as the mix and exactly zero in its rests."""
    first = next(iter(read_mix()))
    rate = first.sample_rate
    stem = Spool(_resampled(_as_channels(open_audio(path).blocks(), first.channel_count), rate))
    powers = frame_powers(stem)
    if not powers.any():
        raise OptionError(f"the stem {path.name} is silent")
    fit = _fit(read_mix, stem, rate)
    if fit.agreement < _LEAST_AGREEMENT:
        raise OptionError(f"the stem {path.name} is not from this mix: it was not found in it")
    resting = gated(([block] for block in stem), gate(powers > _REST_POWER * powers.max()))
    placed = _delayed((block for (block,) in resting), fit.delay_samples)
    lead = Spool(_scaled_to(read_mix(), placed, fit.gains))
    if _found_share(read_mix(), lead) < _LEAST_FOUND_SHARE:
        raise OptionError(
            f"the stem {path.name} is not from this mix: it matches in places only, so it may be "
            "from another edit or run at another speed"
        )
    return lead


def _fit(read_mix: Read, stem: Iterable[Audio], rate: int) -> StemFit:
    """The delay is searched for over the whole mix at a low rate, and then refined on a passage."""
    narrow_mix, narrow = (
        joined(_resampled(_as_channels(blocks, 1), _SEARCH_RATE_HZ)).samples[0]
        for blocks in (read_mix(), stem)
    )
    # Of a stem that is longer than the mix, any passage may be the one that the mix holds.
    searched_s = _SEARCHED_S + max(len(narrow) - len(narrow_mix), 0) / _SEARCH_RATE_HZ
    searched = _loudest(narrow, searched_s)
    lag = rough_delay(narrow_mix, narrow[searched]) - searched.start
    shared_from = max(-lag, 0)
    fitted = _loudest(narrow[shared_from : len(narrow_mix) - lag], _FITTED_S)

    ratio = rate / _SEARCH_RATE_HZ
    start, delay = round((shared_from + fitted.start) * ratio), round(lag * ratio)
    count = math.ceil((fitted.stop - fitted.start) * ratio)
    excerpts = _excerpt(read_mix(), start + delay, count), _excerpt(stem, start, count)
    fit = fit_stem(*excerpts, rate, math.ceil(4 * ratio))
    return fit._replace(delay_samples=delay + fit.delay_samples)


def _loudest(narrow: np.ndarray, length_s: float) -> slice:
    step = _SEARCH_RATE_HZ // FRAME_RATE_HZ
    count = round(length_s * FRAME_RATE_HZ)
    if len(narrow) // step <= count:
        return slice(0, max(len(narrow), 1))
    sums = np.cumsum(np.add.reduceat(np.abs(narrow), np.arange(0, len(narrow), step)), dtype=float)
    first = int((sums[count:] - sums[:-count]).argmax())
    return slice(first * step, (first + count) * step)


def _excerpt(blocks: Iterable[Audio], start: int, count: int) -> np.ndarray:
    """Silence stands in for samples before the start and after the end."""
    excerpt, done = np.zeros((0, count), np.float32), 0
    for block in blocks:
        if not len(excerpt):
            excerpt = np.zeros((block.channel_count, count), np.float32)
        low, high = max(start, done), min(start + count, done + block.sample_count)
        if low < high:
            excerpt[:, low - start : high - start] = block.samples[:, low - done : high - done]
        if (done := done + block.sample_count) >= start + count:
            break
    return excerpt


def _as_channels(blocks: Iterable[Audio], channel_count: int) -> Iterator[Audio]:
    """A sound with another number of channels is mixed down, and copied to each."""
    for block in blocks:
        if block.channel_count != channel_count:
            mean = block.samples.mean(axis=0, keepdims=True)
            block = Audio(mean.repeat(channel_count, 0), block.sample_rate)
        yield block


def _resampled(blocks: Iterable[Audio], rate: int) -> Iterator[Audio]:
    stream, channel_count = None, 0
    for block in blocks:
        if block.sample_rate == rate:
            yield block
            continue
        channel_count = block.channel_count
        stream = stream or soxr.ResampleStream(block.sample_rate, rate, channel_count)
        yield Audio(stream.resample_chunk(np.ascontiguousarray(block.samples.T)).T, rate)
    if stream:
        yield Audio(stream.resample_chunk(np.zeros((0, channel_count), np.float32), True).T, rate)


def _delayed(blocks: Iterable[Audio], delay_samples: float) -> Iterator[Audio]:
    """A windowed sinc makes the fraction of a sample."""
    whole, taps = round(delay_samples), np.ones(1)
    if abs(fraction := delay_samples - whole) > _WHOLE_SAMPLES:
        places = np.arange(-_FILTER_REACH, _FILTER_REACH + 1) - fraction
        taps = np.sinc(places) * np.cos(np.pi / 2 * places / (_FILTER_REACH + 1)) ** 2
        whole -= _FILTER_REACH
    tail = np.zeros((1, len(taps) - 1))
    for block in filter(lambda block: block.sample_count, blocks):
        for done in range(0, whole, _BLOCK_SAMPLES):
            shape = block.channel_count, min(whole - done, _BLOCK_SAMPLES)
            yield Audio(np.zeros(shape), block.sample_rate)
        filtered = np.stack([np.convolve(row, taps) for row in block.samples])
        filtered[:, : len(taps) - 1] += tail
        own, tail = np.hsplit(filtered, [block.sample_count])
        yield Audio(own[:, max(-whole, 0) :], block.sample_rate)
        whole = min(whole + block.sample_count, 0)
    yield Audio(tail, block.sample_rate)


def _scaled_to(mix: Iterable[Audio], stem: Iterator[Audio], gains: np.ndarray) -> Iterator[Audio]:
    """The stem times its gains, cut or padded to the mix's blocks."""
    held = np.zeros((len(gains), 0), np.float32)
    for block in mix:
        count = block.sample_count
        while held.shape[1] < count and (more := next(stem, None)):
            held = np.hstack([held, more.samples])
        own, held = held[:, :count], held[:, count:]
        padded = np.pad(own, ((0, 0), (0, count - own.shape[1])))
        yield Audio(padded * gains[:, None], block.sample_rate)


def _found_share(mix: Iterable[Audio], lead: Iterable[Audio]) -> float:
    """The lead's gain by least squares over the whole mix, which is 1 if all of it is there."""
    product = power = 0.0
    for block, own in in_step(mix, lead):
        product += float(np.vdot(block.samples, own.samples))
        power += float(np.vdot(own.samples, own.samples))
    return product / max(power, 1e-30)
