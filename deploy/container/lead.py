"""Starts the orchestrator's container, which the others follow. docs/compose.md has the variables.

It is root only to hand out fresh keys and to become the owner of the checkout, whose number a
Compose file cannot know. No scenario is read and no socket is opened before that.
"""

import fcntl
import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import dome
from dome.cli import main as dome_main
from dome_orchestrator.deploy.key_desk import KeyDesk
from dome_orchestrator.deploy.plugin_files import plugin_files
from dome_orchestrator.files.naming import dated, numbered

IMAGE_USER = 10001
PROJECT, RUNS, SHARED, KEYS = Path("/project"), Path("/runs"), Path("/shared"), Path("/tmp/keys")
ROBOT_FILES = Path("/give/robots")
"""What the robots have in place of the clone."""
HANDED_OUT = {"broker": ("broker.key", "operator.key"), "mosquitto": ("mosquitto/*",)}
"""By volume under /give. Each container mounts only its own."""


def empty_the_volumes() -> None:
    for old in Path("/give").glob("*/*"):
        if old.is_dir():
            shutil.rmtree(old)
        else:
            old.unlink()


def hand_out_keys(robots: int) -> None:
    """The robots' keys stay here until they are asked for."""
    dome.keys(robots, out=KEYS)
    for volume, patterns in HANDED_OUT.items():
        for path in (path for pattern in patterns for path in KEYS.glob(pattern)):
            os.chown(shutil.copy(path, Path("/give", volume)), IMAGE_USER, IMAGE_USER)
            if path.name != "operator.key":
                path.unlink()


def make_run_folder() -> Path:
    """Made by root, so that this run needs no right to anything else in ./runs."""
    name = Path(os.environ["DOME_TRACK"] or os.environ["DOME_SCENARIO"]).stem
    for folder in numbered(RUNS / dated(name)):
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def become_the_owner(folder: Path) -> None:
    """Where the owner is root, as with rootless Docker, a parent stays to give it the results."""
    owner = PROJECT.stat()
    user, group = (owner.st_uid, owner.st_gid) if owner.st_uid else (IMAGE_USER, IMAGE_USER)
    for path in (folder, ROBOT_FILES, SHARED, *SHARED.iterdir(), KEYS, *KEYS.iterdir()):
        os.chown(path, user, group)
    # Docker makes a missing ./runs as root.
    if RUNS.stat().st_uid in (0, IMAGE_USER):
        os.chown(RUNS, owner.st_uid, owner.st_gid)
    if not owner.st_uid and (child := os.fork()):
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda received, _: os.kill(child, received))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        # This folder alone, as another run may still be writing beside it.
        subprocess.run(["chown", "-R", f"0:{owner.st_gid}", folder], check=False)
        remove_if_empty(folder)
        sys.exit(status if status >= 0 else 128 - status)
    os.setgroups([])
    os.setgid(group)
    os.setuid(user)


def copy_robot_files() -> None:
    """The plug-ins that reading the scenario has loaded, and what DOME_ROBOT_FILES adds."""
    files = plugin_files(PROJECT)
    for name in shlex.split(os.environ["DOME_ROBOT_FILES"]):
        path = Path(os.path.normpath(PROJECT / name))
        if not path.is_relative_to(PROJECT) or not path.exists():
            raise dome.BadInput(f"DOME_ROBOT_FILES: the clone has no {name}")
        files |= {file for file in (path, *path.rglob("*")) if file.is_file()}
    for file in files:
        copy = ROBOT_FILES / file.relative_to(PROJECT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        try:
            shutil.copyfile(file, copy)
        except OSError as error:
            raise dome.BadInput(f"cannot give the robots {file}: {error.strerror}") from None


def brief_the_others(robots: int) -> list[str]:
    """Checks the scenario, and returns its arguments. The broker gets the same."""
    from dome_orchestrator.missions import load_job

    scenario, track = os.environ["DOME_SCENARIO"], os.environ["DOME_TRACK"] or None
    settings = shlex.split(os.environ["DOME_SET"])
    if os.environ["DOME_ROBOTS"]:
        settings.append(f"swarm.robots={robots}")
    if "--live" in sys.argv:
        settings.insert(0, "clock=realtime")
    job = load_job(scenario, track, settings)
    if (wanted := job.scenario.swarm.robots) != robots:
        raise dome.BadInput(f"the scenario has {wanted} robots; set DOME_ROBOTS={wanted}")
    if (need := job.mission.extra_libraries) and os.environ["DOME_ROBOT_IMAGE"] != "full":
        raise dome.BadInput(f"{need}; set DOME_ROBOT_IMAGE=full")
    arguments = [scenario, *(f"--set={setting}" for setting in settings)]
    arguments += [f"--track={track}"] if track else []
    plugins = [f"--plugin={name}" for name in job.plugins]
    plugins += [f"--path={(PROJECT / scenario).parent}"] if plugins else []
    for role, words in {"broker": arguments, "robot": plugins, "mosquitto": []}.items():
        (SHARED / role).write_text("".join(f"{word}\0" for word in words), "utf-8")
    return arguments


def main() -> None:
    # The lock lasts as long as this container, and the others end with it.
    fcntl.flock(os.open(SHARED / "running", os.O_CREAT | os.O_RDONLY, 0o644), fcntl.LOCK_EX)
    robots = int(os.environ["DOME_ROBOTS"] or 6)
    folder = make_run_folder()
    try:
        empty_the_volumes()
        hand_out_keys(robots)
        become_the_owner(folder)
        arguments = brief_the_others(robots)
        copy_robot_files()
    except dome.DomeError as error:
        print(f"error: {error}", file=sys.stderr)
        remove_if_empty(folder)
        sys.exit(error.exit_status)
    KeyDesk([(KEYS / f"robot-{robot}.key").read_bytes() for robot in range(robots)]).open()
    sys.argv[1:1] = ["orchestrator", *arguments, f"--out={folder}"]
    dome_main()


if __name__ == "__main__":
    main()
