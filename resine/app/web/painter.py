"""Pictures are drawn in a process of their own.

Matplotlib holds Python's lock for about a second a picture, which would delay everyone's audio.
"""

import multiprocessing
import os
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from resine.app.batch.processes import SPAWN, follow_parent
from resine.core.analysis import Analysis
from resine.core.errors import ResineError
from resine.edit.recipe import Recipe, stages_of
from resine.inference.pinned import RecipeFiles

_NICENESS = 5


class Painter:
    def __init__(self) -> None:
        self._start()

    def draw(
        self,
        chunks: Sequence[Analysis],
        recipe: Recipe | None,
        audio: Path,
        width_px: int,
        path: Path,
    ) -> None:
        """Draw the analysis as the recipe leaves it, or else a new one of its rendering `audio`."""
        try:
            self._pool.submit(_draw, chunks, recipe, audio, width_px, path).result()
        except BrokenProcessPool as error:
            self._start()
            raise ResineError("the picture could not be drawn; memory may have run out") from error

    def close(self) -> None:
        """Without waiting for a picture that nobody will see."""
        for worker in multiprocessing.active_children():
            worker.kill()
        self._pool.shutdown()

    def _start(self) -> None:
        self._pool = ProcessPoolExecutor(1, SPAWN, initializer=_prepare)
        self._pool.submit(_load)


def _prepare() -> None:
    follow_parent()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)


def _load() -> None:
    """The slow imports, before anyone waits for them."""
    import resine.app.web.figure
    import resine.inference.recipes  # noqa: F401


def _draw(
    chunks: Sequence[Analysis], recipe: Recipe | None, audio: Path, width_px: int, path: Path
) -> None:
    from resine.app.web.figure import draw_parts
    from resine.files.exports.streams import outline
    from resine.inference.analyze import analyze

    if recipe is None:
        edited = [analyze(audio, mode=chunks[0].mode)]
    else:
        edited = list(RecipeFiles.find(recipe).apply(recipe, chunks))
    moves_pitch = recipe is None or stages_of(recipe) & {"melody", "timbre"}
    draw_parts(edited, outline(chunks) if moves_pitch else None, audio, width_px, path)
