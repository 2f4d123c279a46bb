"""Makes a swarm's keys: one file for each process, and a Mosquitto's settings to match."""

import json
import os
import secrets
import shutil
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

import zmq

from dome_bus.errors import BadInput
from dome_bus.transport.keys import KEY_FORMAT, SWARM_NAME, Key
from dome_orchestrator.engines.processes import mosquitto
from dome_orchestrator.files.disk import writing_to

MAX_ROBOTS = 1000


def make_keys(robots: int, swarm: str | None = None, certificate: str = "") -> list[Key]:
    """The broker's comes first."""
    if not 1 <= robots <= MAX_ROBOTS:
        raise BadInput(f"robots must be 1 to {MAX_ROBOTS}, not {robots}")
    swarm = f"swarm-{secrets.token_hex(3)}" if swarm is None else swarm
    if not SWARM_NAME.fullmatch(swarm):
        raise BadInput("a swarm's name may have up to 64 letters, digits, - and _")
    names = ["broker", "orchestrator", "operator", *(f"robot-{n}" for n in range(robots))]
    pairs = {name: [half.decode() for half in zmq.curve_keypair()] for name in names}
    broker, *others = (
        Key(
            name=name,
            swarm=swarm,
            public=public,
            secret=secret,
            broker=pairs["broker"][0],
            password=secrets.token_urlsafe(24),
            certificate=certificate,
        )
        for name, (public, secret) in pairs.items()
    )
    return [replace(broker, allowed={key.public: key.name for key in others}), *others]


def key_files(keys: list[Key]) -> dict[str, str]:
    return {
        f"{key.name}.key": json.dumps({"format": KEY_FORMAT} | asdict(key), indent=2) + "\n"
        for key in keys
    }


def write_keys(folder: Path, robots: int, swarm: str | None = None) -> list[Key]:
    """With a server that listens on every interface, with TLS."""
    certificate, private = mosquitto.make_certificate()
    keys = make_keys(robots, swarm, certificate)
    server = mosquitto.server_files(keys, folder.absolute() / "mosquitto", (certificate, private))
    files = key_files(keys) | {f"mosquitto/{name}": text for name, text in server.items()}
    write_privately(folder, files | {".gitignore": "*\n"})
    return keys


def write_privately(folder: Path, files: dict[str, str]) -> None:
    """The folder appears whole or not at all, and is open to this user alone."""
    with writing_to(folder):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise BadInput(
                f"{folder} exists, and keys are never overwritten; give another folder with --out"
            )
        folder = folder.resolve()
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(prefix=f".{folder.name}-", dir=folder.parent))
        try:
            for name, text in files.items():
                (draft / name).parent.mkdir(mode=0o700, exist_ok=True)
                descriptor = os.open(draft / name, os.O_WRONLY | os.O_CREAT, 0o600)
                with os.fdopen(descriptor, "w", encoding="utf-8") as file:
                    file.write(text)
            draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
