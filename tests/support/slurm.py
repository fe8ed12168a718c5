"""A real Slurm cluster on this machine, in namespaces of its own whose only network is loopback.

The program under test stays outside, as on a login node with a network. Its `sbatch` steps inside.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from support.program import ROOT

UNPACKED = ROOT / "build/slurm/usr"
NAMESPACES = ["unshare", "--net", "--uts", "--pid", "--mount-proc", "--fork", "--kill-child"]
NODES = ["n1", "n2", "n3", "n4"]

# The nodes claim more than this machine has. Jobs of `urgent` preempt the others.
CONFIGURATION = """\
ClusterName=tests
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0,sched_min_interval=0,bf_interval=1
ReturnToService=2
KillWait=10
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName=n[1-4] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[17001-17004] CPUs=2 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES
PartitionName=brief Nodes=ALL MaxTime=10
PartitionName=cheap Nodes=n1 PreemptMode=CANCEL
PartitionName=kept Nodes=n1
PartitionName=urgent Nodes=n1 PriorityTier=2
"""

# glibc resolves no name on a machine whose only address is 127.0.0.1. Inside, the real programs serve.
START = """\
set -eu
[ "$(ip -o link | cut -d: -f2 | xargs)" = lo ]
ip link set lo up
ip address add 127.0.0.2/8 dev lo
hostname localhost
mount --bind {usr}/bin bin
head -c 128 /dev/urandom >munge.key
chmod 600 munge.key
{usr}/sbin/munged --foreground --force --socket="$PWD/munge.socket" --key-file=munge.key \\
  --pid-file=munge.pid --seed-file=munge.seed &
while [ ! -S munge.socket ]; do sleep 0.05; done
{slurmctld} -D &
for node in {nodes}; do {slurmd} -D -N "$node" -d {slurmstepd} & done
touch started
wait
"""


def obstacle():
    """Why this machine cannot run the cluster, or empty text."""
    if os.geteuid() != 0:
        return "slurmd needs root"
    if not UNPACKED.exists():
        return "Slurm is not in build/slurm; ./dev unpacks it on Debian and Ubuntu"
    return subprocess.run([*NAMESPACES, "true"], capture_output=True, text=True, check=False).stderr.strip()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return result


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        path = f"{folder}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}"
        self.environment = {"PATH": path, "SLURM_CONF": str(folder / "slurm.conf")}

    def __call__(self, program, *arguments):
        command = [self.folder / "bin" / program, *map(str, arguments)]
        return subprocess.check_output(command, env=os.environ | self.environment, text=True, cwd="/").strip()

    def jobs(self, states="all"):
        """Each as (id, state, name). An array is listed by its elements."""
        listing = self(
            "squeue", "--noheader", "--array", f"--states={states}", "--format=%i %T %j", "--sort=i"
        )
        return [tuple(line.split()) for line in listing.splitlines()]

    def live_jobs(self):
        return self.jobs("pending,running,completing")

    def cancel_all(self):
        if ids := [job[0] for job in self.live_jobs()]:
            self("scancel", *ids)
            wait_until(lambda: not self.live_jobs())


def daemon(name):
    return shlex.quote(str(min(UNPACKED.glob(f"sbin/{name}*"))))


@contextmanager
def running_cluster():
    # A socket's path has to be short.
    with tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp") as name:
        folder = Path(name)
        for each in ["bin", "state", *(f"spool-{node}" for node in NODES)]:
            (folder / each).mkdir()
        (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder))
        daemons = {each: daemon(each) for each in ("slurmctld", "slurmd", "slurmstepd")}
        script = START.format(usr=shlex.quote(str(UNPACKED)), nodes=" ".join(NODES), **daemons)
        cluster = Cluster(folder)
        log = folder / "daemons.log"
        # The cluster ends with this process, however that ends.
        command = ["setpriv", "--pdeathsig", "KILL", *NAMESPACES, "sh", "-c", script]
        with (
            log.open("w") as output,
            subprocess.Popen(
                command, cwd=folder, env=os.environ | cluster.environment, stdout=output, stderr=output
            ) as process,
        ):
            try:
                for program in ("sbatch", "squeue", "scancel", "scontrol", "sinfo"):
                    real = shlex.quote(str(UNPACKED / "bin" / program))
                    wrapper = folder / "bin" / program
                    wrapper.write_text(
                        f'#!/bin/sh\nexec nsenter --net=/proc/{process.pid}/ns/net {real} "$@"\n'
                    )
                    wrapper.chmod(0o755)
                wait_until(lambda: (folder / "started").exists() or process.poll() is not None)
                assert process.poll() is None, log.read_text()
                wait_until(
                    lambda: cluster("sinfo", "-h", "-p", "main", "-o", "%D %T") == f"{len(NODES)} idle"
                )
                yield cluster
            finally:
                process.kill()
