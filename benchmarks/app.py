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
from tests.pages import Visitor, chosen, chromium, running_app
from tests.signals import cents, tone

CLARINET = Path(resine.__file__).with_name("examples") / "clarinet.flac"
FIRST = "first conversion"
VISITORS = 4

_EDITOR = "document.querySelector('note-editor').editor"
_TIMING_A_DRAG = """void (waited = new Promise((done) => {
    addEventListener("pointerup", () => {
        const began = performance.now();
        addEventListener("heard", () => done(performance.now() - began), {once: true});
    }, {once: true, capture: true});
}))"""
_DRAGGING_EACH_FRAME = f"""async ([clientX, y]) => {{
    const times = [];
    for (let frame = 0; frame < 120; frame++) {{
        const moved = {{pointerId: 1, clientX, clientY: y + 60 * Math.sin(frame / 5)}};
        {_EDITOR}.canvas.dispatchEvent(new PointerEvent("pointermove", moved));
        times.push(await new Promise(requestAnimationFrame));
    }}
    return times;
}}"""


def seconds_to_audio(visitor: Visitor, act: Callable[[], None]) -> float:
    """The editor fetches a result again, so only a new address counts."""
    seen = set(visitor.requests)
    with visitor.page.expect_event(
        "requestfinished", lambda r: r.url.endswith(".resynth.wav") and r.url not in seen
    ):
        started = time.perf_counter()
        act()
    return time.perf_counter() - started


def settle(visitor: Visitor) -> None:
    visitor.wait_for_notes()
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


def seconds_to_heard(visitor: Visitor, index: int, semitones: int) -> float:
    """From letting go of a dragged note until it plays, by the page's own clock."""
    visitor.page.evaluate(_TIMING_A_DRAG)
    visitor.drag(index, semitones=semitones)
    return float(visitor.page.evaluate("waited")) / 1000


def time_drags(visitor: Visitor, clip: Path, rounds: int) -> tuple[float, list[float]]:
    """The first conversion, and drags that each follow the last one's whole result."""
    first_s = seconds_to_audio(visitor, partial(visitor.choose, clip))
    settle(visitor)
    times = []
    for number in range(rounds + 1):
        with visitor.page.expect_event("requestfinished", lambda r: r.url.endswith("resynth.wav")):
            times.append(seconds_to_heard(visitor, 1 + number % 8, 2))
        visitor.page.wait_for_timeout(1000)
    return first_s, times[1:]


def frames_ms(visitor: Visitor, duration_s: float, count: int) -> list[float]:
    """The time between frames while a note is dragged, with `count` notes in sight."""
    starts_s = np.linspace(0, duration_s - 1, count)
    rows = "".join(f"{t:.3f},{t + 0.4:.3f},{48 + 7 * n % 36}\n" for n, t in enumerate(starts_s))
    visitor.choose_with("Load a table", chosen("many.csv", f"start,end,pitch\n{rows}".encode()))
    visitor.page.wait_for_function(f"{_EDITOR}.score.notes.length === {count}")
    visitor.page.wait_for_timeout(6000)
    x, y = visitor.place(count // 2)
    visitor.page.mouse.move(x, y)
    visitor.page.mouse.down()
    times_ms = visitor.page.evaluate(_DRAGGING_EACH_FRAME, [x, y])
    visitor.page.mouse.up()
    return np.diff(times_ms).tolist()


def report_editor(visitor: Visitor, audio: resine.Audio, folder: Path, rounds: int) -> None:
    heard_s = {}
    for seconds in (10, 180):
        first_s, times = time_drags(visitor, repeated(audio, seconds, folder), rounds)
        heard_s[seconds] = statistics.median(times)
        print(
            f"a dragged note in {seconds} s: {heard_s[seconds]:.2f} s, "
            f"{heard_s[seconds] / first_s:.2f} of the first conversion's {first_s:.1f} s"
        )
    print(f"the long take's drag takes {heard_s[180] / heard_s[10]:.2f} of the short one's time")
    median_ms, slow_ms = np.percentile(frames_ms(visitor, 180, 2000), [50, 95])
    print(f"frames of a drag among 2000 notes: median {median_ms:.0f} ms, 95% {slow_ms:.0f} ms")


def repeated(audio: resine.Audio, seconds: float, folder: Path) -> Path:
    indices = np.arange(round(seconds * audio.sample_rate)) % audio.sample_count
    path = folder / f"{seconds:g}.wav"
    resine.save_audio(resine.Audio(audio.samples[:, indices], audio.sample_rate), path)
    return path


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

    with tempfile.TemporaryDirectory() as folder, running_app() as (url, _), chromium() as browser:
        clip = repeated(audio, options.seconds, Path(folder))
        visitor = Visitor(browser, url)
        times = time_changes(visitor, clip, options.rounds)
        print(f"{options.seconds:g} s at {audio.sample_rate} Hz; medians of {options.rounds}")
        for name, values in times.items():
            median_s = statistics.median(values)
            share = median_s / statistics.median(times[FIRST])
            print(
                f"{name:26}{median_s:6.2f} s {share:6.2f} of the first; slowest {max(values):.2f} s"
            )

        report_editor(visitor, audio, Path(folder), options.rounds)

        visitors = [visitor, *(Visitor(browser, url) for _ in range(VISITORS - 1))]
        errors = crowd_errors_cents(visitors, Path(folder), options.seconds)
    print(
        f"{VISITORS} visitors at once, cents from their own pitch:", *(f"{e:+.1f}" for e in errors)
    )
    if max(map(abs, errors)) > 10:
        sys.exit("a visitor got the wrong result")


if __name__ == "__main__":
    main()
