"""Training a base model, resumably: every network, then the refiner, then those that follow it."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from resine.core.config import ModelConfig
from resine.core.errors import OptionError
from resine.inference.model import load_model
from resine.models.autoencoder import Autoencoder
from resine.models.saving import save_model
from resine.models.weights import adopt_weights, named_weights
from resine.pretrained.folder import WEIGHTS_FILE
from resine.training import tracks
from resine.training.data import sources
from resine.training.data.corpus import Corpus
from resine.training.feed import batches
from resine.training.learner import OptimizerName, read_progress
from resine.training.pretrain_config import PretrainConfig
from resine.training.trainer import Trainer

_CHECKPOINT_STEPS = 120
_SOAP_PACE = 2.0  # It does best at a higher learning rate than Adam.
_DEFAULT_RECIPE = json.loads(json.dumps(asdict(PretrainConfig())))

Report = Callable[[int, dict[str, float]], None]
Note = Callable[[str], None]


def pretrain(
    folder: Path,
    config: PretrainConfig,
    report: Report = lambda step, losses: None,
    note: Note = lambda text: None,
) -> None:
    """Train into `folder`, or carry on from its checkpoint; `report` hears of each checkpoint."""
    work = sources.work_folder(folder)
    sources.check_exist(config.folders)
    work.mkdir(parents=True, exist_ok=True)
    run = _Run(work, config, report, note)
    corpus = Corpus(
        notes=sources.notes(config, work / "notes.npz"),
        textures=sources.sounds(config.textures, config.seed, work / "textures.npz"),
        recordings=sources.recordings(config, work / "recordings.npz"),
        rooms=sources.rooms(config.rooms, config.seed, work / "rooms.npz"),
        backgrounds=sources.sounds(config.backgrounds, config.seed, work / "backgrounds.npz"),
    )
    if config.speech:
        run.train_until(config.warm_up_steps, corpus)
        if not (work / "speech.npz").exists():
            save_model(run.trainer.model, work / "labeller")
        speech = sources.speech(config, work / "speech.npz", labeller=work / "labeller")
        corpus = replace(corpus, speech=speech)
    run.train_until(config.steps, corpus)
    if run.trainer.model.harmonic_encoder:
        run.train_refiner(corpus)
    run.finish(corpus)
    save_model(run.trainer.model, folder)


def _trainer(config: PretrainConfig, progress: Mapping[str, Any] | None) -> Trainer:
    """A run that has begun keeps its networks' sizes and its optimiser."""
    shape, optimizer = config.switches.applied_to(ModelConfig()), cast(OptimizerName, "soap")
    if progress:  # Resine 0.1.0 recorded neither.
        shape = ModelConfig(**progress.get("model", {"pitch_dilations": (1, 1, 2, 4)}))
        optimizer = progress.get("optimizer", "adam")
    model = Autoencoder(shape, config.seed)
    paces = {n.name: _SOAP_PACE for n in model.networks if n.name != "refiner"}
    return Trainer(
        model,
        config.switches.loss_weights(config.without),
        paces=paces if optimizer == "soap" else None,
        optimizer_name=optimizer,
    )


def _finisher(trainer: Trainer) -> Trainer:
    """It leaves the pitch alone, and gives up a little of the noise part for a closer sound."""
    weights = dict(trainer.loss_weights)
    weights["consistency/true_harmonic_noise"] *= 2 / 3
    paces = {**trainer.paces, "sinusoids": 0.0, "pitch": 0.0, "refiner": 0.0}
    return Trainer(trainer.model, weights, paces=paces, optimizer_name=trainer.optimizer_name)


class _Run:
    """A trainer, and how far it has come."""

    def __init__(self, work: Path, config: PretrainConfig, report: Report, note: Note) -> None:
        self.work, self.config, self.report, self.note = work, config, report, note
        self.step, self.refiner_step, self.finishing_step, self.cpu_s = 0, 0, 0, 0.0
        self.checkpoint, self.stock = work / "checkpoint.npz", work / "tracks.npz"
        progress = read_progress(self.checkpoint) if self.checkpoint.exists() else None
        self.trainer = _trainer(config, progress)
        if progress:
            for name, value in json.loads(json.dumps(asdict(config))).items():
                # A run may be lengthened or shortened; the learning rate follows the new length.
                began = progress["recipe"].get(name, _DEFAULT_RECIPE[name])
                if name not in ("steps", "refiner_steps", "finishing_steps") and began != value:
                    raise OptionError(
                        f"{work.parent}: this run began with {name} = {began}; "
                        "repeat its options or choose another folder"
                    )
            self.trainer.load_checkpoint(self.checkpoint)
            self.step, self.refiner_step = progress["step"], progress["refiner_step"]
            self.finishing_step, self.cpu_s = progress.get("finishing_step", 0), progress["cpu_s"]
        elif config.start_from:
            start = Path(config.start_from).resolve()
            if work.parent.resolve() == (start.parent if start.is_file() else start):
                raise OptionError(f"{work.parent}: the starting model cannot also be the output")
            self._adopt(start)
        self._clock_s = time.process_time()
        self._save()

    def _adopt(self, source: Path) -> None:
        path = source / WEIGHTS_FILE if source.is_dir() else source
        left = adopt_weights(named_weights(self.trainer.model), path)
        networks = sorted({name.split("/")[0] for name in left})
        if set(networks) - {"refiner"} and self.config.steps == 0:
            raise OptionError(f"{path}: it lacks weights of {', '.join(networks)}; raise --steps")
        if left:
            self.note(f"{len(left)} arrays start untrained, in: {', '.join(networks)}.")

    def train_until(self, last_step: int, corpus: Corpus) -> None:
        def steps() -> Iterable[dict[str, float]]:
            for batch in batches(self.config, range(self.step, last_step), corpus):
                kind, rate = self.config.batch_kind(self.step), self.config.learning_rate(self.step)
                losses = self.trainer.step(batch, kind.grid, rate, self.step)
                self.step += 1
                yield losses

        if self.step < last_step:  # The tracks found so far will no longer be this network's.
            self.refiner_step = self.finishing_step = 0
            self.stock.unlink(missing_ok=True)
            self._log(steps(), last_step)

    def train_refiner(self, corpus: Corpus) -> None:
        config = self.config

        def steps(stock: tracks.TrackBatch) -> Iterable[dict[str, float]]:
            for step in range(self.refiner_step, config.refiner_steps):
                batch = tracks.draw_batch(stock, config.seed, step)
                losses = self.trainer.step(batch, None, config.refiner_learning_rate(step), step)
                self.refiner_step += 1
                yield losses

        if self.refiner_step >= config.refiner_steps:
            return
        stock = tracks.load_tracks(self.stock) if self.stock.exists() else None
        if stock is None or len(stock.voiced) < config.track_count:
            self.note(f"Finding {config.track_count} tracks for the refiner to learn from.")
            save_model(self.trainer.model, self.work / "tracker")
            tracker = load_model(self.work / "tracker")
            stock = tracks.find_tracks(tracker, corpus, config.track_count, config.seed)
            tracks.save_tracks(stock, self.stock)
        self.finishing_step = 0
        self._log(steps(stock), self.step + config.refiner_steps)

    def finish(self, corpus: Corpus) -> None:
        """Fit the harmonics and the noise to the pitch that the model has ended up with."""
        config = self.config

        def steps() -> Iterable[dict[str, float]]:
            numbers = range(config.steps, config.steps + config.finishing_steps)
            for batch in batches(config, numbers[self.finishing_step :], corpus):
                step = numbers[self.finishing_step]
                rate = config.finishing_learning_rate(self.finishing_step)
                losses = self.trainer.step(batch, config.batch_kind(step).grid, rate, step)
                self.finishing_step += 1
                yield losses

        if self.finishing_step < config.finishing_steps:
            self.trainer = _finisher(self.trainer)
            self.trainer.load_checkpoint(self.checkpoint)
            self._log(steps(), self.step + self.refiner_step + config.finishing_steps)

    def _log(self, steps: Iterable[dict[str, float]], last_step: int) -> None:
        history = defaultdict(list)
        for step_losses in steps:
            for name, loss in step_losses.items():
                history[name].append(loss)
            step = self.step + self.refiner_step + self.finishing_step
            if step % _CHECKPOINT_STEPS == 0 or step == last_step:
                self._save()
                losses = {name: float(np.nanmean(values)) for name, values in history.items()}
                with (self.work / "losses.jsonl").open("a") as log:
                    print(json.dumps({"step": step, "cpu_s": self.cpu_s, **losses}), file=log)
                self.report(step, losses)
                history.clear()

    def _save(self) -> None:
        self.cpu_s += time.process_time() - self._clock_s
        self._clock_s = time.process_time()
        progress = {
            "step": self.step,
            "refiner_step": self.refiner_step,
            "finishing_step": self.finishing_step,
            "cpu_s": self.cpu_s,
            "recipe": asdict(self.config),
            "model": asdict(self.trainer.model.config),
            "optimizer": self.trainer.optimizer_name,
        }
        self.trainer.save_checkpoint(self.checkpoint, progress)
