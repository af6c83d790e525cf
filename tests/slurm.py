"""A throwaway Slurm of one node, in a network namespace that has nothing but loopback."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

import hosts
from hosts import PATH, Namespace
from processes import until

PROGRAMS = "slurmctld slurmd sbatch munged mungekey".split()
CPUS = 4


def why_not():
    if missing := [name for name in PROGRAMS if not shutil.which(name, path=PATH)]:
        return f"no {missing[0]}: apt-get install slurmctld slurmd slurm-client munge iproute2"
    return hosts.why_not()


class Slurm:
    """`home` must be readable by all, or munged refuses it."""

    def __init__(self, home: Path):
        self.home, self.daemons, self.prefix = home, [], []
        self.env = {"PATH": PATH, "SLURM_CONF": str(home / "slurm.conf")}

    def start(self):
        home, node = self.home, socket.gethostname().partition(".")[0]
        settings = {
            "ClusterName": "test",
            "SlurmctldHost": f"{node}(127.0.0.1)",
            "SlurmUser": "root",
            "AuthInfo": f"socket={home}/munge.socket",
            "StateSaveLocation": home / "state",
            "SlurmdSpoolDir": home / "spool",
            "SlurmctldPidFile": home / "controller.pid",
            "SlurmdPidFile": home / "node.pid",
            "MailProg": "/bin/true",
            "ProctrackType": "proctrack/linuxproc",  # which needs no cgroups
            "KillWait": 5,
            "SelectType": "select/cons_tres",
            "SelectTypeParameters": "CR_CPU",
            "SlurmdParameters": "config_overrides",
            "NodeName": f"{node} NodeAddr=127.0.0.1 CPUs={CPUS} RealMemory=64000",
            "PartitionName": "main Nodes=ALL Default=YES MaxTime=02:00:00 State=UP",
        }
        (home / "slurm.conf").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
        with (home / "slurm.conf").open("a") as file:
            file.write("PartitionName=quiet Nodes=ALL Hidden=YES State=UP\n")
        for name in ("munge", "state", "spool"):
            (home / name).mkdir(mode=0o700)
        self.namespace = Namespace()
        self.prefix = self.namespace.prefix
        self("ip", "address", "add", "127.0.0.2/8", "dev", "lo")  # or Slurm resolves no address
        self("mungekey", "--create", f"--keyfile={home}/munge/key")
        files = [f"--{kind}-file={home}/munge/{kind}" for kind in ("key", "pid", "seed")]
        self._daemon("munged", "--foreground", f"--socket={home}/munge.socket", *files)
        until((home / "munge.socket").exists)
        self._daemon("slurmctld", "-D")
        self._daemon("slurmd", "-D", "-N", node)
        until(lambda: self("sinfo", "-h", "-o", "%T", check=False) == ["idle"])

    def _daemon(self, *words):
        """It ends with the tests, however they end."""
        command = [*self.prefix, "setpriv", "--pdeathsig", "TERM", *words]
        with (self.home / "log").open("a") as log:
            options = {"stdout": log, "stderr": log, "start_new_session": True}
            self.daemons.append(subprocess.Popen(command, env=os.environ | self.env, **options))
        return self.daemons[-1]

    def __call__(self, *words, check=True):
        command, env = [*self.prefix, *words], os.environ | self.env
        done = subprocess.run(command, env=env, check=check, capture_output=True, text=True)
        return done.stdout.splitlines()

    def jobs(self, *states):
        return self("squeue", "-ah", "-o", "%i", *(f"--states={state}" for state in states))

    def drain(self):
        self("scancel", "--user=root")
        until(lambda: not self.jobs())

    def stop(self):
        for daemon in reversed(self.daemons):
            daemon.terminate()
            daemon.wait()
        self.namespace.close()
