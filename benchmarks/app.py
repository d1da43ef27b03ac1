"""How soon the browser app answers, measured in Chromium, and whether visitors stay apart.

    uv run --group test python benchmarks/app.py [RECORDING] [--seconds S] [--rounds N]

A time runs from the visitor's act until the new audio has arrived in the page. Without a recording,
the bundled clarinet is repeated to length. It needs Chromium on the PATH.
"""

import argparse
import io
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from playwright.sync_api import expect

import resine

sys.path.append(str(Path(__file__).parents[1]))
from tests.pages import Visitor, chromium, running_app
from tests.signals import cents, tone

CLARINET = Path(resine.__file__).with_name("examples") / "clarinet.flac"
FIRST = "first conversion"
VISITORS = 4


def seconds_to_audio(visitor: Visitor, act: Callable[[], None]) -> float:
    with visitor.page.expect_event("requestfinished", lambda r: r.url.endswith(".resynth.wav")):
        started = time.perf_counter()
        act()
    return time.perf_counter() - started


def settle(visitor: Visitor) -> None:
    """Wait for the picture of the current result, and for the stages."""
    result = visitor.page.locator("#result a[download]").get_attribute("href")
    visitor.page.locator(f"img.parts[src*='{result.split('/')[-2]}']").wait_for()
    visitor.page.locator("#noise a[download]").wait_for()
    visitor.page.wait_for_timeout(500)


def time_changes(visitor: Visitor, clip: Path, rounds: int) -> dict[str, list[float]]:
    """The first round is left out, since in it the browser still loads parts of the page."""
    times = defaultdict(list)
    for _ in range(rounds + 1):
        for name, act, wait in (
            (FIRST, partial(visitor.choose, clip), True),
            ("transpose", partial(visitor.type, "transpose", 3), False),
            ("transpose again at once", partial(visitor.type, "transpose", 4), True),
            ("formant", partial(visitor.type, "formant", 2), True),
            ("reset", visitor.button("Reset").click, True),
        ):
            times[name].append(seconds_to_audio(visitor, act))
            if wait:
                settle(visitor)
    return {name: values[1:] for name, values in times.items()}


def crowd_errors_cents(visitors: list[Visitor], folder: Path, seconds: float) -> list[float]:
    """All upload a file of one name and transpose it, without waiting for one another."""
    tones_hz = [200 + 70 * number for number in range(len(visitors))]
    for number, hz in enumerate(tones_hz):
        audio = resine.Audio(tone(hz, seconds, 44100), 44100)
        resine.save_audio(audio, folder / str(number) / "take.wav")
    for number, visitor in enumerate(visitors):
        visitor.choose(folder / str(number) / "take.wav")
    for number, visitor in enumerate(visitors):
        visitor.type("transpose", number + 1)
    errors = []
    for number, visitor in enumerate(visitors):
        command = f"resine convert take.wav -o take.resynth.wav --transpose {number + 1}"
        expect(visitor.command).to_have_value(command)
        samples, rate = soundfile.read(io.BytesIO(visitor.played("result")))
        found_hz = np.median(resine.track_pitch(resine.Audio(samples, rate)).f0_hz)
        errors.append(float(cents(found_hz, tones_hz[number])) - 100 * (number + 1))
    return errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recording", nargs="?", type=Path, default=CLARINET)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    audio = resine.load_audio(options.recording)
    indices = np.arange(round(options.seconds * audio.sample_rate)) % audio.sample_count

    with tempfile.TemporaryDirectory() as folder, running_app() as (url, _), chromium() as browser:
        clip = Path(folder, "clip.wav")
        resine.save_audio(resine.Audio(audio.samples[:, indices], audio.sample_rate), clip)
        visitor = Visitor(browser, url)
        times = time_changes(visitor, clip, options.rounds)
        print(f"{options.seconds:g} s at {audio.sample_rate} Hz; medians of {options.rounds}")
        for name, values in times.items():
            median_s = statistics.median(values)
            share = median_s / statistics.median(times[FIRST])
            print(
                f"{name:26}{median_s:6.2f} s {share:6.2f} of the first; slowest {max(values):.2f} s"
            )

        visitors = [visitor, *(Visitor(browser, url) for _ in range(VISITORS - 1))]
        errors = crowd_errors_cents(visitors, Path(folder), options.seconds)
    print(
        f"{VISITORS} visitors at once, cents from their own pitch:", *(f"{e:+.1f}" for e in errors)
    )
    if max(map(abs, errors)) > 10:
        sys.exit("a visitor got the wrong result")


if __name__ == "__main__":
    main()
