import asyncio
import socket

import httpx
import pytest
from starlette.responses import PlainTextResponse

from resine.app.web.address import Address
from resine.app.web.guard import Guard
from resine.app.web.limits import Limits
from resine.core.errors import OptionError


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "::1", "[::1]"])
def test_a_local_address_needs_no_warning(host):
    assert Address(host).warning is None


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "studio.example"])
def test_a_wider_address_warns_unless_there_is_a_password(host):
    assert "without a password" in Address(host).warning
    assert Address(host, auth="ada:secret").warning is None


@pytest.mark.parametrize("auth", ["", "ada", "ada:", ":secret"])
def test_half_a_login_is_refused(auth):
    with pytest.raises(OptionError, match="a user and a password"):
        Address(auth=auth)


@pytest.mark.parametrize("minutes", [0, -1, float("nan"), float("inf")])
def test_a_limit_must_be_a_limit(minutes):
    with pytest.raises(OptionError, match="--max-minutes"):
        Limits(minutes=minutes)


def test_a_taken_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(OptionError, match=f"cannot listen on 127.0.0.1:{port}; "):
            Address(port=port).free_port()


@pytest.mark.parametrize(
    ("host", "path", "status"),
    [
        ("127.0.0.1:7860", "/", 200),
        ("localhost", "/gradio_api/queue/data", 200),
        ("studio.example:7860", "/", 403),
        ("localhost", "/gradio_api/proxy=x", 403),
        ("localhost", "/gradio_api/deep_link", 403),
    ],
)
def test_the_guard_passes_only_its_own_names_and_routes(tmp_path, host, path, status):
    guard = Guard(PlainTextResponse("reached"), tmp_path, Address().host_names)
    client = httpx.AsyncClient(transport=httpx.ASGITransport(guard))  # No socket is opened.
    response = asyncio.run(client.get(f"http://127.0.0.1{path}", headers={"host": host}))
    assert response.status_code == status
