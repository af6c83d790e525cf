"""Hosts in network namespaces of their own, each with its own home. They reach only each other."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from processes import until

PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"


def why_not():
    if os.geteuid():
        return "hosts of our own need root"
    if missing := [
        n for n in ("ip", "unshare", "nsenter", "setpriv") if not shutil.which(n, path=PATH)
    ]:
        return f"no {missing[0]}: apt-get install iproute2 util-linux"
    if subprocess.run(["unshare", "--net", "true"]).returncode:
        return "this machine refuses a network namespace"
    return None


class Namespace:
    """It ends with the tests, however they end."""

    def __init__(self):
        command = ["setpriv", "--pdeathsig", "TERM", "unshare", "--net", "sleep", "infinity"]
        self.holder, ours = subprocess.Popen(command), os.readlink("/proc/self/ns/net")
        until(lambda: os.readlink(f"/proc/{self.holder.pid}/ns/net") != ours)
        self.prefix = ["nsenter", f"--target={self.holder.pid}", "--net"]
        self.ip("link set lo up")

    def ip(self, words):
        subprocess.run([*self.prefix, "ip", *words.split()], check=True, env={"PATH": PATH})

    def close(self):
        self.holder.kill()
        self.holder.wait()


@dataclass
class Host:
    name: str
    address: str
    home: Path
    namespace: Namespace

    @property
    def options(self):
        """Those of a `Process` that runs on it."""
        places = {"HOME": self.home, "XDG_CACHE_HOME": self.home / "cache", "TMPDIR": self.home}
        env = {name: str(place) for name, place in places.items()} | {"no_proxy": "*"}
        return {"prefix": self.namespace.prefix, "cwd": self.home, "env": env}


class Network:
    """A switch, in a namespace of its own, with a cable to each host."""

    def __init__(self, folder):
        self.folder, self.switch, self.hosts = folder, Namespace(), []
        self.switch.ip("link add switch type bridge")
        self.switch.ip("link set switch up")

    def host(self, name):
        host = Host(name, f"10.77.0.{len(self.hosts) + 1}", self.folder / name, Namespace())
        self.hosts.append(host)
        host.home.mkdir()
        self.switch.ip(
            f"link add {name} type veth peer name eth0 netns {host.namespace.holder.pid}"
        )
        self.switch.ip(f"link set {name} up")
        self.connect(host)
        host.namespace.ip(f"address add {host.address}/24 dev eth0")
        host.namespace.ip("link set eth0 up")
        return host

    def connect(self, host):
        self.switch.ip(f"link set {host.name} master switch")

    def cut(self, host):
        """Its packets vanish, and nobody is told."""
        self.switch.ip(f"link set {host.name} nomaster")

    def close(self):
        for namespace in (self.switch, *(host.namespace for host in self.hosts)):
            namespace.close()
