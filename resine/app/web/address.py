"""Where the server listens, and who may come in."""

import ipaddress
import socket
from dataclasses import dataclass

from resine.core.errors import OptionError

LOOPBACK = "127.0.0.1"
_USUAL_PORTS = range(7860, 7960)


@dataclass(frozen=True)
class Address:
    host: str = LOOPBACK
    port: int | None = None  # None takes the first free one of the usual ports
    auth: str | None = None  # USER:PASSWORD

    def __post_init__(self) -> None:
        if self.auth is not None and not all(self.auth.partition(":")):
            raise OptionError("--auth must be a user and a password, such as ada:secret")
        if not self.host:
            raise OptionError("--host must be an address, such as 127.0.0.1")

    @property
    def login(self) -> tuple[str, str] | None:
        user, _, password = (self.auth or "").partition(":")
        return (user, password) if user else None

    @property
    def url_host(self) -> str:
        return f"[{self._bare_host}]" if ":" in self.host else self.host

    @property
    def is_local(self) -> bool:
        try:
            return ipaddress.ip_address(self._bare_host).is_loopback
        except ValueError:
            return self.host.lower() == "localhost"

    @property
    def warning(self) -> str | None:
        if self.is_local or self.auth:
            return None
        return (
            f"listening on {self.host} without a password, so anyone who can reach this machine "
            "can use the app; add --auth USER:PASSWORD"
        )

    @property
    def host_names(self) -> tuple[str, ...]:
        """The names that may be used for a server that only its being local protects."""
        if not self.is_local or self.auth:
            return ()
        return LOOPBACK, "localhost", "[::1]", self.url_host.lower()

    def free_port(self) -> int:
        """Found before the slow start, so that a mistake shows at once."""
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        for port in [self.port] if self.port else _USUAL_PORTS:
            try:
                with socket.create_server((self._bare_host, port), family=family):
                    return port
            except OSError as error:
                reason = (error.strerror or str(error)).partition(" (")[0].lower()
        where = f"{self.url_host}:{self.port}" if self.port else self.host
        raise OptionError(f"cannot listen on {where}; {reason}")

    @property
    def _bare_host(self) -> str:
        return self.host.strip("[]")
