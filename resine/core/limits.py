"""The largest recordings Resine takes on. They stop a damaged header from using up the machine."""

from resine.core.errors import AudioError

MIN_SAMPLE_RATE_HZ = 2_000
MAX_SAMPLE_RATE_HZ = 768_000
MAX_CHANNEL_COUNT = 64
MAX_DURATION_S = 48 * 3600
MAX_ROOM_SAMPLES = 2**23  # over all the channels that it is added to
_ALWAYS_ALLOWED_ROOM_S = 2


def check_limits(name: object, sample_rate: int, channel_count: int, duration_s: float) -> None:
    """Raise an error that starts with `name` and says which limit is passed, if any is."""
    if not MIN_SAMPLE_RATE_HZ <= sample_rate <= MAX_SAMPLE_RATE_HZ:
        raise AudioError(
            f"{name}: the sample rate, {sample_rate} Hz, is outside the limits of "
            f"{MIN_SAMPLE_RATE_HZ} to {MAX_SAMPLE_RATE_HZ} Hz"
        )
    if channel_count > MAX_CHANNEL_COUNT:
        raise AudioError(
            f"{name}: {channel_count} channels are over the limit of {MAX_CHANNEL_COUNT} channels"
        )
    if duration_s > MAX_DURATION_S:
        raise AudioError(
            f"{name}: the duration, {duration_s / 3600:.1f} hours, is over the limit of "
            f"{MAX_DURATION_S // 3600} hours"
        )


def check_room(name: object, duration_s: float, sample_rate: int, channel_count: int) -> None:
    """A room is resampled to the sound's rate, and rings in each of its channels."""
    longest_s = max(MAX_ROOM_SAMPLES // (sample_rate * channel_count), _ALWAYS_ALLOWED_ROOM_S)
    if duration_s > longest_s:
        raise AudioError(
            f"{name}: its room, of {duration_s:,.0f} s, is over the limit of {longest_s:,} s "
            "for this sample rate and number of channels"
        )
