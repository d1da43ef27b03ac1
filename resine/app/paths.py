"""Which output each input gets."""

from pathlib import Path

from resine.core.errors import AudioError

_AUDIO_SUFFIXES = {".wav", ".flac", ".ogg", ".mp3", ".aif", ".aiff", ".m4a"}


def plan_outputs(inputs: list[Path], output: Path, suffix: str) -> list[tuple[Path, Path]]:
    """A folder's tree is mirrored. One input file may name its output file."""
    if len(inputs) == 1 and not inputs[0].is_dir() and output.suffix and not output.is_dir():
        return [(inputs[0], output)]
    pairs = []
    for source in inputs:
        if not source.is_dir():
            pairs.append((source, output / (source.stem + suffix)))
            continue
        found = sorted(p for p in source.rglob("*") if p.suffix.lower() in _AUDIO_SUFFIXES)
        if not found:
            raise AudioError(f"{source}: no audio files here")
        pairs += [(p, output / p.relative_to(source).with_suffix(suffix)) for p in found]
    return pairs
