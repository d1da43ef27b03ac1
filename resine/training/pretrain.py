"""Training a model from nothing. Every batch comes from the seed and its step number."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from resine.core.errors import OptionError
from resine.models.autoencoder import Autoencoder
from resine.models.saving import save_model
from resine.training.batches import Batch, make_batch
from resine.training.data import sources
from resine.training.data.corpus import Corpus
from resine.training.data.mixing import pitch_example, sound_example
from resine.training.objective import weights_without
from resine.training.recipe import PITCH, Recipe
from resine.training.trainer import Trainer

WORK_FOLDER = "training"
_CHECKPOINT_STEPS = 120

Report = Callable[[int, dict[str, float]], None]


def pretrain(folder: Path, recipe: Recipe, report: Report = lambda step, losses: None) -> None:
    """Train into `folder`, or carry on from its checkpoint; `report` hears of each checkpoint."""
    work = folder / WORK_FOLDER
    if folder.exists() and not work.is_dir() and (folder.is_file() or any(folder.iterdir())):
        raise OptionError(f"{folder}: this is not a training folder and not empty; choose another")
    sources.check_exist(recipe)
    work.mkdir(parents=True, exist_ok=True)
    run = _Run(work, recipe, report)
    corpus = Corpus(
        notes=sources.notes(recipe, work / "notes.npz"),
        textures=sources.textures(recipe, work / "textures.npz"),
    )
    if recipe.speech:
        run.train_until(recipe.warm_up_steps, corpus)
        if not (work / "speech.npz").exists():
            save_model(run.trainer.model, work / "labeller")
        speech = sources.speech(recipe, work / "speech.npz", labeller=work / "labeller")
        corpus = replace(corpus, speech=speech)
    run.train_until(recipe.steps, corpus)
    save_model(run.trainer.model, folder)


class _Run:
    """A trainer, and how far it has come."""

    def __init__(self, work: Path, recipe: Recipe, report: Report) -> None:
        self.work, self.recipe, self.report = work, recipe, report
        self.trainer = Trainer(Autoencoder(seed=recipe.seed), weights_without(recipe.without))
        self.step, self.cpu_s = 0, 0.0
        self.checkpoint = work / "checkpoint.npz"
        if self.checkpoint.exists():
            progress = self.trainer.load_checkpoint(self.checkpoint)
            for name, value in json.loads(json.dumps(asdict(recipe))).items():
                # A run may be lengthened or shortened; the learning rate follows the new length.
                if name != "steps" and progress["recipe"].get(name, value) != value:
                    raise OptionError(
                        f"{work.parent}: this run began with {name} = {progress['recipe'][name]}; "
                        "repeat its options or choose another folder"
                    )
            self.step, self.cpu_s = progress["step"], progress["cpu_s"]
        self._clock_s = time.process_time()
        self._save()

    def train_until(self, last_step: int, corpus: Corpus) -> None:
        history = defaultdict(list)
        for batch in _batches(self.recipe, range(self.step, last_step), corpus):
            kind, rate = self.recipe.batch_kind(self.step), self.recipe.learning_rate(self.step)
            for name, loss in self.trainer.step(batch, kind.grid, rate, self.step).items():
                history[name].append(loss)
            self.step += 1
            if self.step % _CHECKPOINT_STEPS == 0 or self.step == last_step:
                self._save()
                losses = {name: float(np.nanmean(values)) for name, values in history.items()}
                with (self.work / "losses.jsonl").open("a") as log:
                    print(json.dumps({"step": self.step, "cpu_s": self.cpu_s, **losses}), file=log)
                self.report(self.step, losses)
                history.clear()

    def _save(self) -> None:
        self.cpu_s += time.process_time() - self._clock_s
        self._clock_s = time.process_time()
        progress = {"step": self.step, "cpu_s": self.cpu_s, "recipe": asdict(self.recipe)}
        self.trainer.save_checkpoint(self.checkpoint, progress)


def _batches(recipe: Recipe, steps: range, corpus: Corpus) -> Iterator[Batch]:
    """The next batch is made while the current one trains."""
    if not steps:
        return
    with ThreadPoolExecutor(1) as pool:
        upcoming = pool.submit(_batch, recipe, steps[0], corpus)
        for step in steps[1:]:
            current, upcoming = upcoming, pool.submit(_batch, recipe, step, corpus)
            yield current.result()
        yield upcoming.result()


def _batch(recipe: Recipe, step: int, corpus: Corpus) -> Batch:
    rng, kind = np.random.default_rng([recipe.seed, step]), recipe.batch_kind(step)
    draw = pitch_example if kind.slots is None else sound_example
    examples = [draw(rng, kind.grid, corpus) for _ in range(kind.size)]
    batch = make_batch(rng, examples, kind.grid, kind.slots)
    # Each second of audio counts the same towards the pitch, however short its batch.
    share, truth = np.float32(kind.duration_s / PITCH.duration_s), batch.truth
    return batch._replace(
        truth=truth._replace(
            pitch_weights=share * truth.pitch_weights, voicing_weights=share * truth.voicing_weights
        )
    )
