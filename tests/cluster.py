"""A real Slurm on loopback: two `slurmd` stand for two nodes."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

_PROGRAMS = ("munged", "mungekey", "slurmctld", "slurmd", "sbatch")
_CONFIG = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmUser=root
AuthInfo=socket={folder}/munge.sock,cred_expire=5
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
ReturnToService=2
KillWait=20
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port={ports[1]} CPUs=4 RealMemory=4000
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port={ports[2]} CPUs=4 RealMemory=4000
PartitionName=main Nodes=n1,n2 Default=YES PriorityTier=1
PartitionName=urgent Nodes=n1,n2 PriorityTier=2 PreemptMode=OFF
"""


def why_not():
    """The reason that this machine cannot run the cluster, or None."""
    if not all(map(shutil.which, _PROGRAMS)):
        return "needs Slurm: apt-get install slurmctld slurmd slurm-client munge"
    return "Slurm's daemons need root" if os.geteuid() else None


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def wait_until(condition, what, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.1)


def write_program(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


class Cluster:
    def __init__(self, folder):
        self.config = folder / "slurm.conf"

    def __call__(self, *command):
        """Run one of Slurm's commands, on this cluster and never on another."""
        environment = os.environ | {"SLURM_CONF": str(self.config)}
        done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def show(self, job):
        return dict(re.findall(r"(\w+)=(\S*)", self("scontrol", "show", "job", job)))

    def wait(self, job):
        """What Slurm knows of a job, once it has ended."""
        wait_until(lambda: self.show(job)["JobState"] in ("COMPLETED", "FAILED", "CANCELLED"), f"job {job} to end")
        return self.show(job)

    def cancel_jobs(self):
        if jobs := self("squeue", "--noheader", "--format=%i").split():
            self("scancel", *jobs)
        wait_until(lambda: not self("squeue", "--noheader"), "the jobs to end")


@contextmanager
def running_cluster():
    with ExitStack() as stack:
        # Not under pytest's folder: munge wants a short path that everyone may enter.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-", ignore_cleanup_errors=True)))
        folder.chmod(0o755)
        cluster = Cluster(folder)
        cluster.config.write_text(_CONFIG.format(folder=folder, ports=free_ports(3)))

        def start(*command):
            daemon = subprocess.Popen(command, env=os.environ | {"SLURM_CONF": str(cluster.config)})
            stack.callback(daemon.wait, 30)
            stack.callback(daemon.terminate)

        cluster("mungekey", "--create", f"--keyfile={folder}/munge.key")
        files = {"key-file": "key", "socket": "sock", "pid-file": "pid", "seed-file": "seed"}
        start("munged", "--foreground", *(f"--{option}={folder}/munge.{end}" for option, end in files.items()))
        wait_until((folder / "munge.sock").exists, "munge", 20)
        start("slurmctld", "-D", "-c")
        for node in ("n1", "n2"):
            (folder / f"spool-{node}").mkdir()
            start("slurmd", "-D", "-N", node)
        wait_until(lambda: cluster("sinfo", "-h", "-p", "main", "-t", "idle", "-o", "%D") == "2", "two idle nodes", 30)
        stack.callback(cluster.cancel_jobs)
        yield cluster
