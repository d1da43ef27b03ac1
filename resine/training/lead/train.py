"""Training a lead model, resumably: first the tracker, then the separator on the pitch it finds."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from resine.core.errors import OptionError
from resine.core.lead_config import LeadConfig
from resine.inference.model import load_model
from resine.models.lead_networks import LeadSeparator, LeadTracker
from resine.models.saving import save_networks
from resine.training.data import sources
from resine.training.lead.lessons import SONG, Lesson, SeparatorLesson, TrackerLesson
from resine.training.lead.material import LeadMaterial, Stock, prepare
from resine.training.lead.songs import make_song

_BATCH, _FRESH, _KEPT = 4, 2, 1500  # The songs of a batch that are not new are drawn from the kept.
_LEARNING_RATE, _RISING_STEPS = 3e-3, 60
_CHECKPOINT_STEPS = 250


def train_lead(
    folder: Path,
    material: LeadMaterial,
    labeller: str,
    steps: tuple[int, int],
    bfloat16: bool,
    note: Callable[[str], None],
) -> None:
    """Train into `folder`, or carry on. `steps` are the tracker's and the separator's."""
    config, work = LeadConfig(), sources.work_folder(folder, material.sound_folders)
    recipe, recipe_file = repr(asdict(material)), work / "material.txt"
    if not recipe_file.exists():
        recipe_file.write_text(recipe, "utf-8")
    if recipe_file.read_text("utf-8") != recipe:
        raise OptionError(f"{folder}: this run began with other material; choose another folder")
    stock = prepare(work, material, load_model(labeller))
    tracker, separator = (
        each(config, material.seed, bfloat16) for each in (LeadTracker, LeadSeparator)
    )
    lessons = TrackerLesson(tracker), SeparatorLesson(separator, tracker)
    for lesson, count in zip(lessons, steps, strict=True):
        _teach(lesson, count, stock, material.seed, work, note)
        lesson.check_learned(folder)
    save_networks([tracker, separator], config, folder, {})


def _teach(
    lesson: Lesson, steps: int, stock: Stock, seed: int, work: Path, note: Callable[[str], None]
) -> None:
    name = lesson.networks[0].name
    checkpoint = work / f"{name}.npz"
    progress: dict[str, Any] = {"step": 0, "cpu_s": 0.0}
    if checkpoint.exists():
        progress = lesson.load_checkpoint(checkpoint)
    kept: deque[tuple[np.ndarray, ...]] = deque(maxlen=_KEPT)
    totals, began_s = [], time.process_time() - progress["cpu_s"]
    for step in range(progress["step"], steps):
        rng = np.random.default_rng([seed, step, len(name)])
        fresh = _FRESH if len(kept) > _KEPT // 4 else _BATCH
        drawn = [lesson.example(make_song(rng, stock, SONG)) for _ in range(fresh)]
        kept += drawn
        drawn += [kept[i] for i in rng.integers(len(kept), size=_BATCH - fresh)]
        rate = _LEARNING_RATE * min((step + 1) / _RISING_STEPS, 1, 1.6 * (1 - step / steps))
        batch = tuple(map(np.stack, zip(*drawn, strict=True)))
        totals.append(lesson.step(batch, None, rate, step)["total"])
        if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == steps:
            progress = {"step": step + 1, "cpu_s": time.process_time() - began_s}
            lesson.save_checkpoint(checkpoint, progress)
            note(f"{name}, step {step + 1} of {steps}: loss {np.nanmean(totals):.3f}")
            totals.clear()
