"""Mosquitto for one swarm: its passwords, access rules and settings, and a running server."""

import base64
import hashlib
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dome_bus.errors import BadInput, RunFailed
from dome_bus.transport.keys import Key
from dome_bus.wire.messages import MAX_MESSAGE_BYTES

TLS_PORT = 8883
_HASH_ROUNDS = 101
"""Mosquitto's own. Passwords are random and long, so more would add nothing."""
_END_WITH_STDIN = '"$@" & read -r _; kill $!; wait'
"""A shell script that ends its command when our end of a pipe closes, even by SIGKILL."""


def access_rules(keys: list[Key]) -> str:
    lines = []
    for key in keys:
        rules = [("write", f"up/{key.name}/+"), ("read", f"down/{key.name}/+")]
        if key.name == "broker":
            rules = [("read", "up/+/+"), ("write", "down/+/+"), ("readwrite", "broker")]
        rules.append(("readwrite", f"echo/{key.name}/+"))
        topics = [f"topic {access} dome/{key.swarm}/{topic}" for access, topic in rules]
        lines += [f"user {key.user}", *topics, ""]
    return "\n".join(lines)


def password_line(user: str, password: str) -> str:
    """As ``mosquitto_passwd`` writes it: PBKDF2 with SHA-512."""
    salt = secrets.token_bytes(12)
    digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, _HASH_ROUNDS)
    encoded = (base64.b64encode(part).decode() for part in (salt, digest))
    return f"{user}:$7${_HASH_ROUNDS}${'$'.join(encoded)}\n"


def make_certificate() -> tuple[str, str]:
    """A self-signed certificate and its private key, as PEM."""
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    command += " -days 3650 -subj /CN=localhost -out certificate -keyout private"
    with tempfile.TemporaryDirectory() as folder:
        try:
            subprocess.run(command.split(), cwd=folder, capture_output=True, check=True)
        except OSError, subprocess.CalledProcessError:
            raise BadInput("making keys needs the openssl program: apt install openssl") from None
        return Path(folder, "certificate").read_text(), Path(folder, "private").read_text()


def server_files(
    keys: list[Key], folder: Path, tls: tuple[str, str] | None, port: int = TLS_PORT
) -> dict[str, str]:
    """By name, for ``folder``. Without a certificate and its key, it listens on loopback only."""
    settings = [
        "# Ignored unless it is started as root, when it could not otherwise read these files.",
        "user root",
        "allow_anonymous false",
        f"password_file {folder}/passwords",
        f"acl_file {folder}/acl",
        "set_tcp_nodelay true",
        f"max_packet_size {MAX_MESSAGE_BYTES + 1024}",
        "max_queued_messages 10000",
        f"max_queued_bytes {64 * MAX_MESSAGE_BYTES}",
        f"listener {port}" if tls else f"listener {port} 127.0.0.1",
    ]
    files = {
        "passwords": "".join(password_line(key.user, key.password) for key in keys),
        "acl": access_rules(keys),
    }
    if tls:
        files["server.crt"], files["server.pem"] = tls
        settings += [f"certfile {folder}/server.crt", f"keyfile {folder}/server.pem"]
    return files | {"mosquitto.conf": "\n".join([*settings, ""])}


def find_program() -> str:
    # Packages put it in sbin, which ordinary users often lack in their PATH.
    places = os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/usr/local/sbin"])
    if program := shutil.which("mosquitto", path=places):
        return program
    raise BadInput(
        "MQTT needs a server. Install Mosquitto (apt install mosquitto, or brew install "
        "mosquitto), or name your own with --transport mqtts://USER@HOST"
    )


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def running(settings: Path, port: int, log: Path) -> Iterator[None]:
    """Runs Mosquitto for the length of the block, which starts once the port answers."""
    command = ["sh", "-c", _END_WITH_STDIN, "sh", find_program(), "-c", str(settings)]
    with (
        log.open("ab") as file,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=file, stderr=file, start_new_session=True
        ),
    ):
        deadline = time.monotonic() + 10
        while not _answers(port):
            if time.monotonic() > deadline:
                raise RunFailed(f"Mosquitto did not start; see {log}")
            time.sleep(0.005)
        yield


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
