"""What benchmarks share: timing a command, and stating a target."""

import os
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Timing:
    """In seconds. `cpu` is user and system time over all threads."""

    wall: float
    cpu: float
    peak_mib: float = 0


@dataclass(frozen=True)
class Use:
    """`cpu` is as in a Timing, and includes child processes. `heap_mib` is the process's own peak."""

    cpu: float
    heap_mib: float
    disk_read_mib: float


@dataclass(frozen=True)
class Target:
    what: str
    measured: float
    at_most: float

    @property
    def is_met(self) -> bool:
        return self.measured <= self.at_most

    def __str__(self) -> str:
        verdict = "met" if self.is_met else "MISSED"
        return f"{verdict}: {self.what} is {self.measured:.3g} (target: at most {self.at_most:g})"


def children_cpu_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def children_disk_read_mib() -> float:
    """What the file cache could not supply. Linux counts it in blocks of 512 bytes."""
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock / 2048


def time_command(command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> Timing:
    """Times the whole process, start-up included. `env` is added to the environment."""
    cpu, wall = children_cpu_time(), time.perf_counter()
    subprocess.run(command, env={**os.environ, **(env or {})}, stdout=subprocess.DEVNULL, check=True)
    return Timing(time.perf_counter() - wall, children_cpu_time() - cpu)


def private_kib(process: int) -> int:
    """That of the process and all its descendants."""
    folder = Path(f"/proc/{process}")
    try:
        field = (folder / "status").read_text().partition("RssAnon:")[2]
        children = [
            child for listing in folder.glob("task/*/children") for child in listing.read_text().split()
        ]
    except OSError:
        return 0
    return (int(field.split()[0]) if field else 0) + sum(private_kib(int(child)) for child in children)


def time_with_memory(command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> Timing:
    """For long commands: it also samples the private memory of all their processes together."""
    cpu, wall, peak_kib = children_cpu_time(), time.perf_counter(), 0
    with subprocess.Popen(command, env={**os.environ, **(env or {})}, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak_kib = max(peak_kib, private_kib(process.pid))
            time.sleep(0.1)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Timing(time.perf_counter() - wall, children_cpu_time() - cpu, peak_kib / 1024)


def use_of(command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> Use:
    """Samples the private memory. Peak RSS would count the mapped files too, which the kernel can drop."""
    cpu, read = children_cpu_time(), children_disk_read_mib()
    peak_kib, start = 0, time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        environment = {**os.environ, **(env or {})}
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=log) as process:
            while process.poll() is None:
                field = Path(f"/proc/{process.pid}/status").read_text().partition("RssAnon:")[2]
                peak_kib = max(peak_kib, int(field.split()[0]) if field else 0)
                time.sleep(0.001 if time.perf_counter() - start < 2 else 0.01)
        if process.returncode != 0:
            log.seek(0)
            raise RuntimeError(f"{command} failed:\n{log.read()[-2000:]}")
    return Use(children_cpu_time() - cpu, peak_kib / 1024, children_disk_read_mib() - read)


def median(timings: Sequence[Timing]) -> Timing:
    return Timing(statistics.median(t.wall for t in timings), statistics.median(t.cpu for t in timings))
