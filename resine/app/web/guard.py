"""What may reach Gradio.

Left alone, Gradio fetches any public URL that a request gives as a file, and has routes that this
app has no use for. Here a request can name nothing but a file in the server's temporary folder.
"""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from resine.app.web.uploads import mark_used

_API = "/gradio_api/"
_FILE = f"{_API}file="
_WITH_FORM = ("/login", "/login/", f"{_API}upload")
_USED_ROUTES = re.compile(
    r"(info|openapi\.json|upload|upload_progress|cancel|reset|startup-events|login_check|app_id"
    r"|theme\.css)/?|(queue|run|call|heartbeat)/.*"
)
_MOST_JSON_BYTES = 2**21
_OWN_SOURCES_ONLY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
_NOT_AN_UPLOAD = "only uploaded files can be used, not paths or URLs"


class _Refused(Exception):
    pass


class Guard:
    """ASGI middleware. `host_names`, if given, are the only names that the server answers to.

    That keeps out a web page which points its own name at 127.0.0.1.
    """

    def __init__(self, app: ASGIApp, root: Path, host_names: Collection[str] = ()) -> None:
        self._app, self._root, self._host_names = app, root.resolve(), host_names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).append("Content-Security-Policy", _OWN_SOURCES_ONLY)
            await send(message)

        try:
            self._check_address(Headers(scope=scope).get("host", ""), scope["path"])
            if scope["method"] == "POST" and scope["path"] not in _WITH_FORM:
                receive = await self._checked_body(receive)
        except _Refused as refusal:
            return await JSONResponse({"detail": str(refusal)}, 403)(scope, receive, send)
        return await self._app(scope, receive, send_with_policy)

    def _check_address(self, host: str, path: str) -> None:
        if self._host_names and re.sub(r":\d+$", "", host).lower() not in self._host_names:
            raise _Refused("this app answers only to its own address, unless it has a password")
        if path.startswith(_FILE):
            self._check_file(path.removeprefix(_FILE))
        elif path.startswith(_API) and not _USED_ROUTES.fullmatch(path.removeprefix(_API)):
            raise _Refused("this part of Gradio is switched off")

    def _check_file(self, path: object) -> None:
        if not isinstance(path, str) or "\0" in path or not Path(path).is_relative_to(self._root):
            raise _Refused(_NOT_AN_UPLOAD)
        if ".." in Path(path).parts:
            raise _Refused(_NOT_AN_UPLOAD)
        mark_used(Path(path), self._root)

    async def _checked_body(self, receive: Receive) -> Receive:
        """Read the JSON and check each file in it, then let the app read it again."""
        body, more = b"", True
        while more:
            message = await receive()
            body, more = body + message.get("body", b""), message.get("more_body", False)
            if len(body) > _MOST_JSON_BYTES:
                raise _Refused("the request is too large")
        try:
            for path in _paths(json.loads(body or b"null")):
                self._check_file(path)
        except (ValueError, RecursionError) as error:
            raise _Refused("the request is not JSON") from error
        unread = [{"type": "http.request", "body": body}]

        async def again() -> Message:
            return unread.pop() if unread else await receive()

        return again


def _paths(value: Any) -> Iterator[object]:
    if isinstance(value, dict):
        if "path" in value:
            yield value["path"]
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _paths(item)
