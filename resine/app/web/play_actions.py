"""What the Play tab does."""

from resine.app.web import markup
from resine.app.web.events import State, on_server, script
from resine.app.web.layout import Layout
from resine.app.web.settings import Values
from resine.app.web.song_requests import play_song, sampler_archive
from resine.app.web.uploads import Upload
from resine.app.web.workspace import Workspace


def connect_playing(page: Layout, workspace: Workspace) -> None:
    """Connect the tab's events, inside an open `gr.Blocks`."""
    controls, link = list(page.play_controls.values()), page.sampler_link

    def values(state: State) -> Values:
        given = {name: state[control] for name, control in page.play_controls.items()}
        given["timbre"] = given.pop("one_note") or given["timbre"]
        return given

    def play(state: State) -> State:
        path, remarks = play_song(workspace, Upload.of(state[page.song]), values(state))
        return {page.played: str(path), page.play_notice: markup.remarks(remarks)}

    def sample(state: State) -> State:
        return {link: markup.file_url(sampler_archive(workspace, values(state)))}

    progress = {"show_progress": "minimal", "show_progress_on": page.played}
    on_server(
        workspace,
        [page.play.click, page.song.upload],
        play,
        [page.song, *controls],
        [page.played],
        page.play_notice,
        {page.played: None},  # An earlier performance would pass for this one.
        trigger_mode="always_last",
        **progress,
    )
    on_server(
        workspace,
        [page.sample.click],
        sample,
        controls,
        [link],
        page.play_notice,
        {link: ""},
        **progress,
    ).success(None, link, js=script("download"), api_visibility="private")
