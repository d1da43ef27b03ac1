"""What the page does when a visitor acts.

Only `_render` lies between a change and its audio. The picture and the stages follow it, and the
downloads are made on request.
"""

import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import gradio as gr
from gradio.components import Component

from resine.app.web import markup
from resine.app.web.batch import Batch, sounds_among
from resine.app.web.downloads import Download
from resine.app.web.layout import Example, Layout
from resine.app.web.memory import analysis_key
from resine.app.web.painter import Painter
from resine.app.web.settings import Settings, applicable, read_preset, read_settings
from resine.app.web.uploads import Upload
from resine.app.web.workspace import FORESEEN, Workspace

State = dict[Any, Any]  # by component: the values that come in, or the changes that go out

_RENDERS_AT_ONCE = 8
_PICTURE_PIXELS = (300, 1400)
_SAVE_LINK = """url => {
    if (url) Object.assign(document.createElement("a"), {href: url, download: ""}).click();
}"""
_MEASURE = (
    """(token, take) => [token, take, String(document.getElementById("outcome").offsetWidth)]"""
)


class Actions:
    """Connects the layout's events, inside an open `gr.Blocks`."""

    def __init__(self, page: Layout, workspace: Workspace, painter: Painter) -> None:
        self._page, self._workspace, self._painter = page, workspace, painter
        self._controls = page.controls.by_name
        self._rendering = threading.Semaphore(_RENDERS_AT_ONCE)
        self._connect_sources()
        self._connect_controls()
        self._connect_results()
        self._connect_batch()

    def _connect_sources(self) -> None:
        page = self._page
        opening = partial(
            self._on,
            outputs=[
                *(page.token, page.title, page.results, page.original, page.picture),
                *(page.sinusoidal, page.harmonic, page.noise, self._controls["mode"]),
                *(page.upload, page.microphone),
            ],
            notice=page.source_notice,
            otherwise={page.upload: None, page.microphone: None},
            show_progress="full",
            show_progress_on=[page.upload, page.title],
            concurrency_id="open",
        )
        given = [page.token, *self._controls.values()]
        opening([page.upload.upload], self._open_upload, [page.upload, *given])
        opening([page.microphone.stop_recording], self._open_recording, [page.microphone, *given])
        for button, example in page.examples.items():
            opening([button.click], partial(self._open_example, example), given)

    def _connect_controls(self) -> None:
        page, controls = self._page, list(self._controls.values())
        # A pitch range means a new analysis, so it waits until the number is whole.
        typed = [self._controls["fmin"], self._controls["fmax"]]
        changes = [getattr(each, name) for each in typed for name in ("blur", "submit")]
        watched: list[Any] = [page.token, page.nudge, *controls]
        changes += [each.change for each in watched if each not in typed]
        self._on(
            changes,
            self._render,
            [page.token, page.take, *controls],
            [page.result, page.command, page.take],
            page.notice,
            queue=False,  # The queue is polled, which would cost as much as rendering does.
            trigger_mode="always_last",
            show_progress="minimal",
            show_progress_on=page.result,
        )
        for trigger, action, inputs in (
            (page.reset.click, self._reset, [page.token]),
            (page.preset.upload, self._load_preset, [page.preset]),
        ):
            self._on(
                [trigger], action, inputs, [page.nudge, *controls], page.preset_notice, queue=False
            )
        mode = self._controls["mode"]
        self._on([mode.change], self._grey_out, [mode], page.controls.needing_pitch, None)  # type: ignore[attr-defined]

    def _connect_results(self) -> None:
        page = self._page
        page.take.change(
            self._draw,
            [page.token, page.take, page.width],
            page.picture,
            js=_MEASURE,
            trigger_mode="always_last",
            concurrency_limit=1,
            show_progress="minimal",
            api_visibility="private",
        )
        players = [page.sinusoidal, page.harmonic, page.noise]
        self._on(
            [page.take.change],
            self._stage,
            [page.token, page.take, page.staged],
            [*players, page.staged],
            page.download_notice,
            trigger_mode="always_last",
        )
        for button, make in page.downloads.items():
            link = page.links[button]
            self._on(
                [button.click],
                partial(self._download, make, link),
                [page.token, *self._controls.values()],
                [link],
                page.download_notice,
                otherwise={link: ""},
            ).success(None, link, js=_SAVE_LINK, api_visibility="private")

    def _connect_batch(self) -> None:
        page = self._page
        self._on(
            [page.batch_folder.upload],
            self._add_folder,
            [page.batch_folder, page.batch_files],
            [page.batch_files],
            page.batch_table,
            postprocess=False,
        )
        page.batch_start.click(
            self._run_batch,
            {page.batch_files, page.batch_stems, *self._controls.values()},
            [page.batch_table, page.batch_archive],
            preprocess=False,
            concurrency_limit=2,
            show_progress="hidden",
            api_visibility="private",
        )

    def _on(
        self,
        triggers: Sequence[Any],
        action: Callable[[State], State],
        inputs: Sequence[Component],
        outputs: Sequence[Any],
        notice: gr.HTML | None,
        otherwise: State | None = None,
        **options: Any,
    ) -> Any:
        """Run `action` on raw values. If it fails, `notice` says why and the page carries on."""

        def attempt(state: State) -> State:
            try:
                return ({notice: ""} if notice else {}) | action(state)
            except FORESEEN as error:
                return {notice: markup.problem(self._workspace.explain(error)), **(otherwise or {})}

        options = {"show_progress": "hidden", "api_visibility": "private", **options}
        outputs = [*outputs, notice] if notice else outputs
        return gr.on(triggers, attempt, set(inputs), outputs, preprocess=False, **options)

    def _settings(self, state: State) -> Settings:
        values = {name: state[control] for name, control in self._controls.items()}
        return read_settings(applicable(values), self._workspace.menus)

    def _open_upload(self, state: State) -> State:
        return self._open(Upload.of(state[self._page.upload]), state)

    def _open_recording(self, state: State) -> State:
        recorded = Upload.of(state[self._page.microphone])
        return self._open(Upload(recorded.path, f"recording{recorded.path.suffix}"), state)

    def _open_example(self, example: Example, state: State) -> State:
        return self._open(Upload(example.path, example.path.name), state, example.mode)

    def _open(self, upload: Upload, state: State, mode: str | None = None) -> State:
        """Analyse a sound. The one before it is kept until that has worked."""
        page, mode_control, progress = self._page, self._controls["mode"], gr.Progress()
        progress(0, "Reading")
        sound = self._workspace.open(upload)
        try:
            mode = sound.saved_mode or mode or state[mode_control]
            task = self._settings({**state, mode_control: mode}).task
            progress(0, "Analysing")
            sound.analysed(task, lambda share: progress(share, "Analysing"))
            original = sound.original(task)
        except FORESEEN:
            self._workspace.discard(sound.token)
            raise
        self._workspace.discard(state[page.token])
        return {
            **dict.fromkeys([page.upload, page.microphone]),
            **dict.fromkeys([page.sinusoidal, page.harmonic, page.noise]),
            page.token: sound.token,
            page.title: markup.title(sound),
            page.results: gr.update(visible=True),
            page.original: str(original),
            page.picture: "",
            mode_control: mode,
        }

    def _render(self, state: State) -> State:
        page = self._page
        if not state[page.token]:
            return {}
        sound = self._workspace.sound(state[page.token])
        try:
            settings = self._settings(state)
            with self._rendering:
                take = sound.render(settings.task)
        except FORESEEN as error:
            # An earlier result would pass for that of these settings.
            problem = markup.problem(self._workspace.explain(error))
            return {page.notice: problem, page.result: None, page.command: "", page.take: ""}
        shown = {
            page.notice: markup.remarks(take.warnings),
            page.command: settings.command(sound.source.name),
        }
        if take.key == state[page.take]:
            return shown
        return {**shown, page.result: str(take.path), page.take: take.key}

    def _draw(self, token: str, key: str, width: str) -> Any:
        least, most = _PICTURE_PIXELS
        width_px = min(max(int(width), least), most) if width.isdecimal() else most
        sound = take = None
        try:
            sound = self._workspace.sound(token)
            if not (take := sound.take(key)):
                return gr.skip() if key else ""
            chunks, path = list(sound.analysed(take.task).chunks), take.path.parent / "parts.png"
            self._painter.draw(chunks, take.task.recipe, take.path, width_px, path)
        except FORESEEN as error:
            if not take or not take.path.exists():  # A newer result has taken its place.
                return gr.skip()
            return markup.problem(self._workspace.explain(error))
        return markup.picture(path)

    def _stage(self, state: State) -> State:
        page = self._page
        sound = self._workspace.sound(state[page.token])
        if not (take := sound.take(state[page.take])):
            return {}
        staged = str(hash((sound.token, analysis_key(take.task))))
        if staged == state[page.staged]:
            return {}
        paths = zip(
            (page.harmonic, page.sinusoidal, page.noise), sound.stages(take.task), strict=True
        )
        return {page.staged: staged, **{player: path and str(path) for player, path in paths}}

    def _reset(self, state: State) -> State:
        return {**self._page.controls.defaults(), self._page.nudge: secrets.token_hex(4)}

    def _load_preset(self, state: State) -> State:
        page = self._page
        recipe, notes = read_preset(Upload.of(state[page.preset]), self._workspace.menus)
        # Folded-away controls report no changes, so the nudge asks for the new result.
        changes = {page.nudge: secrets.token_hex(4), page.preset_notice: markup.remarks(notes)}
        return {**page.controls.showing(recipe), **changes}

    def _grey_out(self, state: State) -> State:
        usable = state[self._controls["mode"]] != "sinusoidal"
        return {each: gr.update(interactive=usable) for each in self._page.controls.needing_pitch}

    def _download(self, make: Download, link: gr.Textbox, state: State) -> State:
        sound = self._workspace.sound(state[self._page.token])
        return {link: markup.file_url(make(sound, self._settings(state)))}

    def _add_folder(self, state: State) -> State:
        page = self._page
        found = {Upload.of(payload): payload for payload in state[page.batch_folder] or []}
        sounds = [found[each] for each in sorted(sounds_among([*found]), key=lambda s: s.name)]
        notes = [] if sounds else ["there are no sounds in that folder"]
        files = [*(state[page.batch_files] or []), *sounds]
        return {page.batch_files: files or None, page.batch_table: markup.remarks(notes)}

    def _run_batch(self, state: State) -> Iterator[tuple[str, Any]]:
        page, hidden = self._page, gr.update(visible=False)
        try:
            uploads = [Upload.of(payload) for payload in state[page.batch_files] or []]
            task = replace(self._settings(state).task, stems=bool(state[page.batch_stems]))
            batch = Batch(uploads, task, self._workspace)
            for _ in batch:
                ready = batch.archive and gr.update(value=str(batch.archive), visible=True)
                yield markup.batch_table(batch.rows), ready or hidden
        except FORESEEN as error:
            yield markup.problem(self._workspace.explain(error)), hidden
