"""Where a broker is, as a URL. It names the files that hold secrets, and holds none itself."""

import os
from dataclasses import dataclass, field, replace
from ipaddress import ip_address
from pathlib import Path
from typing import Self
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from dome_bus.errors import BadInput

_OPTIONS = ("keys", "password_file", "ca")
SYSTEM_AUTHORITIES = "system"


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str = ""
    port: int | None = None
    path: str = ""
    user: str = ""
    options: dict[str, str] = field(default_factory=dict)
    """Absolute paths, by the names in ``_OPTIONS``."""

    @classmethod
    def parse(cls, text: str) -> "Address":
        """Errors never quote the text, which may hold a password by mistake."""
        if text.startswith("ipc://"):
            return cls("ipc", path=text.removeprefix("ipc://"))
        try:
            url = urlsplit(text)
            if url.password is not None or "@" in url.path + url.fragment:
                raise BadInput(
                    "a password in an address would land in logs and process lists; put it in "
                    "DOME_MQTT_PASSWORD, or in a file named by ?password_file=FILE"
                )
            host, port = url.hostname, url.port
        except BadInput:
            raise
        except ValueError:
            host = None
        if not host or port == 0:
            raise BadInput("write the address as SCHEME://HOST:PORT, with a port of 1 to 65535")
        address = cls(url.scheme, host, port, url.path.strip("/"), unquote(url.username or ""))
        for name, value in parse_qsl(url.query, keep_blank_values=True):
            if name not in _OPTIONS or not value:
                raise BadInput(f"an address's options are {', '.join(_OPTIONS)}; each names a file")
            address = address.with_option(name, value)
        return address

    def with_option(self, name: str, path: str | os.PathLike[str]) -> Self:
        if (name, path) != ("ca", SYSTEM_AUTHORITIES):
            path = Path(path).expanduser().absolute()
        return replace(self, options=self.options | {name: str(path)})

    @property
    def is_local(self) -> bool:
        try:
            return self.scheme == "ipc" or ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def url(self) -> str:
        """With its options, so that ``parse`` gives the same address in any folder."""
        return f"{self}?{urlencode(self.options, safe='/')}".removesuffix("?")

    def __str__(self) -> str:
        if self.scheme == "ipc":
            return f"ipc://{self.path}"
        user = f"{self.user}@" if self.user else ""
        host = f"[{self.host}]" if ":" in self.host else self.host
        port = f":{self.port}" if self.port else ""
        return f"{self.scheme}://{user}{host}{port}/{self.path}".removesuffix("/")
