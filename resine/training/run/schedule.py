"""A run's stages in turn, each with its share of the time. Start TensorFlow before importing."""

import shutil
from dataclasses import asdict

from resine.files.atomic import replacing
from resine.models.saving import copy_model
from resine.pretrained.folder import CONFIG_FILE
from resine.pretrained.timbres import CARD_FILE
from resine.training.distribution import Replicas
from resine.training.recordings.collection import Collection
from resine.training.run.folder import RECORDINGS_FOLDER
from resine.training.run.loop import StageLoop
from resine.training.run.plan import Status
from resine.training.run.reports import write_plot
from resine.training.run.summary import card, describe_expression, describe_outcome
from resine.training.run.train import Run
from resine.training.stages.encoders import EncoderStage
from resine.training.stages.stage import Stage
from resine.training.stages.timbre import TimbreStage


def train_stages(run: Run, stages: list[str], replicas: Replicas) -> None:
    plan, ledger, start = run.plan, run.ledger, run.model.folder if run.model else None
    recordings = Collection.load(run.work / RECORDINGS_FOLDER)
    unsaved = "encoders" in stages and not (plan.output / CONFIG_FILE).exists()
    # Saving a model of another kind would leave some of a copy's files behind.
    as_it_is = start and plan.switches.applied_to(start.config) == start.config
    if run.is_chief and start and as_it_is and unsaved:
        copy_model(start, plan.output)  # so that --model works come what may
    for index, name in enumerate(stages):
        allowance_s = run.clock.allowance_s(stages[index:], ledger.stage_s)
        # Encoders that were begun still have their best weights to save.
        needed = allowance_s > 0 or name == "timbre" or (run.work / f"{name}.npz").exists()
        if replicas.from_chief(needed or not as_it_is)[0]:
            began_s = run.clock.elapsed_s - ledger.stage_s.get(name, 0.0)
            ledger.finished.pop(name, None)
            run.listener.progressed(Status(f"{name}: preparing", 0.0))
            stage: Stage
            if name == "timbre":
                stage = TimbreStage(
                    recordings.without_chords(), plan.seed, replicas, plan.smoothing
                )
                run.listener.noted(describe_expression(stage.config.expression or {}))
            else:
                stage = EncoderStage(recordings, start, replicas, plan.switches, plan.seed)
            ledger.results[name] = asdict(StageLoop(stage, run, replicas, began_s).run(allowance_s))
            run.listener.noted(describe_outcome(name, ledger.results[name]))
        else:
            run.listener.noted(
                "encoders: too little time to adapt them, so the starting weights are kept; "
                "allow more --minutes."
            )
        if run.is_chief:
            if not run.stop.is_set():
                ledger.finished[name] = plan.limits
            _write_reports(run, recordings)
        if replicas.total(run.stop.is_set())[0]:
            run.stop.set()
            return
    if run.is_chief and plan.stages[0] in ledger.learned:  # Else the next try needs them.
        shutil.rmtree(recordings.folder)


def _write_reports(run: Run, recordings: Collection) -> None:
    run.save_ledger()
    if run.ledger.learned:
        write_plot(run.ledger.results, run.plan.output)
        with replacing(run.plan.output / CARD_FILE) as partial:
            partial.write_text(card(recordings, run.ledger), encoding="utf-8")
