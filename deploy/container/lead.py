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
from pathlib import Path

import dome
from dome.cli import main as dome_main

IMAGE_USER = 10001
PROJECT, RUNS, SHARED, KEYS = Path("/project"), Path("/runs"), Path("/shared"), Path("/tmp/keys")
HANDED_OUT = {
    "broker": ("broker.key", "operator.key"),
    "robots": ("robot-*.key",),
    "mosquitto": ("mosquitto/*",),
}
"""By volume under /give. Each container mounts only its own."""


def hand_out_keys(robots: int) -> None:
    dome.keys(robots, out=KEYS)
    for volume, patterns in HANDED_OUT.items():
        folder = Path("/give", volume)
        for old in folder.iterdir():
            old.unlink()
        for path in (path for pattern in patterns for path in KEYS.glob(pattern)):
            os.chown(shutil.copy(path, folder), IMAGE_USER, IMAGE_USER)
            if path.name != "operator.key":
                path.unlink()


def become_the_owner() -> None:
    """Where the owner is root, as with rootless Docker, a parent stays to give it the results."""
    owner = PROJECT.stat()
    user, group = (owner.st_uid, owner.st_gid) if owner.st_uid else (IMAGE_USER, IMAGE_USER)
    for path in (SHARED, *SHARED.iterdir(), KEYS, *KEYS.iterdir()):
        os.chown(path, user, group)
    # Docker makes a missing ./runs as root.
    if RUNS.stat().st_uid in (0, IMAGE_USER):
        os.chown(RUNS, user, group)
    if not owner.st_uid and (child := os.fork()):
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda received, _: os.kill(child, received))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        subprocess.run(
            ["chown", "-R", f"--from={IMAGE_USER}", f"0:{owner.st_gid}", RUNS], check=False
        )
        sys.exit(status if status >= 0 else 128 - status)
    os.setgroups([])
    os.setgid(group)
    os.setuid(user)


def brief_the_others(robots: int) -> list[str]:
    """Checks the scenario, and returns its arguments. The broker gets the same."""
    from dome_orchestrator.scenario.job import load_job

    scenario, track = os.environ["DOME_SCENARIO"], os.environ["DOME_TRACK"] or None
    settings = shlex.split(os.environ["DOME_SET"])
    if os.environ["DOME_ROBOTS"]:
        settings.append(f"swarm.robots={robots}")
    if "--live" in sys.argv:
        settings.insert(0, "clock=realtime")
    job = load_job(scenario, track, settings)
    if (wanted := job.scenario.swarm.robots) != robots:
        raise dome.BadInput(f"the scenario has {wanted} robots; set DOME_ROBOTS={wanted}")
    if job.scenario.mission == "search" and os.environ["DOME_ROBOT_IMAGE"] != "full":
        raise dome.BadInput("searching robots need Numba; set DOME_ROBOT_IMAGE=full")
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
    try:
        hand_out_keys(robots)
        become_the_owner()
        arguments = brief_the_others(robots)
    except dome.DomeError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    from dome_orchestrator.runs.writer import claim_folder

    name = Path(os.environ["DOME_TRACK"] or os.environ["DOME_SCENARIO"]).stem
    os.chdir(RUNS.parent)
    folder = claim_folder(None, name)
    (folder / "logs").rmdir()
    os.chdir(PROJECT)
    sys.argv[1:1] = ["orchestrator", *arguments, f"--out={folder}"]
    dome_main()


if __name__ == "__main__":
    main()
