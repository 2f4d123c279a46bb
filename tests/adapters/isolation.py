"""A network namespace for whatever speaks DDS or Gazebo, so that its discovery reaches nobody."""

import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

_SET_UP = """
ip link set lo up
ip link add lan type veth peer name far
echo 1 > /proc/sys/net/ipv6/conf/all/disable_ipv6 || true
ip address add 192.0.2.1/24 dev lan
ip link set far up
ip link set lan up
ip route add default dev lan
echo ready
exec cat
"""


class Namespace(ExitStack):
    """Beside loopback it has a default route by ``lan``, a cable that leads nowhere."""

    def __init__(self):
        super().__init__()
        self._enter = []
        self._holder = self.start("unshare", "--map-root-user", "--net", "sh", "-ec", _SET_UP)
        assert self._holder.stdout.readline() == "ready\n", "this needs unshare and iproute2"
        self._enter = ["nsenter", f"-t{self._holder.pid}", "-U", "-n", "--preserve-credentials"]

    def words(self, *command):
        return [*self._enter, *map(str, command)]

    def start(self, *command, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        process = self.enter_context(subprocess.Popen(self.words(*command), **pipes | options))
        self.callback(process.kill)
        return process

    def run(self, *command, **options):
        words = self.words(*command)
        return subprocess.run(words, capture_output=True, text=True, timeout=600, **options)

    def packets_on_the_lan(self):
        lines = Path(f"/proc/{self._holder.pid}/net/dev").read_text().splitlines()
        return next(int(line.split()[10]) for line in lines if line.split()[0] == "lan:")

    def processes(self):
        """The ids of those in the namespace, but for the one that holds it open."""
        ours, found = Path(f"/proc/{self._holder.pid}/ns/net").readlink(), []
        for link in Path("/proc").glob("[0-9]*/ns/net"):
            with suppress(OSError):
                found += [int(link.parts[2])] * (link.readlink() == ours)
        return [pid for pid in found if pid != self._holder.pid]
