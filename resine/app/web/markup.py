"""The page's own HTML. Whatever a visitor wrote is escaped here."""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from gradio_client.utils import encode_file_path

from resine.app.web.batch import Row
from resine.app.web.sound import Sound

_PAGE_WORDS = {"try --mode sinusoidal": "try “Chords” under “The sound is”"}
_PICTURE_TEXT = "The result's spectrogram and partials, pitch, loudness and harmonic distribution"

HEADER = """
<div class="masthead"><h1>Resine</h1>
<p>Take a sound apart into pitch, harmonics and noise. Change the parts, and hear it rebuilt.</p>
</div>"""
EMPTY = """
<div class="empty"><strong>Nothing to hear yet</strong>
<p>Choose a sound or try an example. Its parts will appear here.</p></div>"""
TRAINING = """
<p class="hint">To add your own instrument or voice, run
<code>resine train RECORDINGS -o mine</code> and then
<code>resine app --timbre mine --model mine</code>.</p>"""


def heading(text: str, detail: str = "") -> str:
    return f"<h2>{escape(text)}</h2>" + (hint(detail) if detail else "")


def hint(text: str) -> str:
    return f'<p class="hint">{escape(text)}</p>'


def problem(message: str) -> str:
    return f'<p class="notice problem" role="alert">{_sentence(message)}</p>'


def remarks(messages: Iterable[str]) -> str:
    return "".join(f'<p class="notice" role="status">{_sentence(text)}</p>' for text in messages)


def file_url(path: Path) -> str:
    return f"gradio_api/file={encode_file_path(path)}"


def picture(path: Path) -> str:
    return f'<img class="parts" src="{escape(file_url(path))}" alt="{escape(_PICTURE_TEXT)}">'


def title(sound: Sound) -> str:
    duration_s, rate, count = sound.extent
    channels = {1: "mono", 2: "stereo"}.get(count, f"{count} channels")
    facts = f"{duration_s:.1f} s · {rate / 1000:g} kHz · {channels}"
    return f'<p class="title"><strong>{escape(sound.source.name)}</strong> <span>{facts}</span></p>'


def batch_table(rows: Sequence[Row]) -> str:
    done, failed = (sum(row.status == status for row in rows) for status in ("done", "failed"))
    summary = f"{done} of {len(rows)} converted" + (f", {failed} failed" if failed else "")
    lines = "".join(
        f'<tr><td>{escape(row.upload.name)}</td><td><span class="status {row.status}">'
        f"{row.status}</span></td><td>{_details(row)}</td></tr>"
        for row in rows
    )
    return (
        f'<div class="batch"><p role="status">{summary}</p>'
        f'<progress value="{done + failed}" max="{len(rows)}"></progress><table>'
        f"<thead><tr><th>File</th><th>Status</th><th>Result</th></tr></thead>"
        f"<tbody>{lines}</tbody></table></div>"
    )


def _details(row: Row) -> str:
    return "<br>".join([*(escape(path.name) for path in row.outputs), *map(_sentence, row.notes)])


def _sentence(message: str) -> str:
    for words, replacement in _PAGE_WORDS.items():
        message = message.replace(words, replacement)
    if ": " not in message:  # or else it starts with a file's name
        message = message[:1].upper() + message[1:]
    return escape(message)
