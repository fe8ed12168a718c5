"""What Slurm adds to a run, and what four shards save by the CPU time of each job."""

import os
import re
import shutil
import time
from pathlib import Path

from support import slurm
from support.builds import Builds
from support.extensions import Extension
from support.program import Program

from bench.measure import Target

FILES = int(os.environ.get("BENCH_FILES", "16"))
SHARDS = 4
ROUNDS = 5
KERNEL = """\
#include <cub/device/device_radix_sort.cuh>
cudaError_t sort_{number}(void* scratch, size_t& bytes, const int* keys, int* sorted, int count) {{
  return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, sorted, count);
}}
"""


def program(scratch: Path, name: str, cluster: slurm.Cluster) -> Program:
    folder = scratch / name / "repository"
    folder.mkdir(parents=True)
    return Program(
        folder, os.environ | cluster.environment | {"WHEELHOUSE_CACHE_DIR": str(scratch / "cache")}
    )


def overhead(repository: Builds) -> Target:
    """A row that builds in an instant, on an idle cluster."""
    walls: dict[str, list[float]] = {"local": [], "slurm": []}
    repository.run("fetch")
    for number in range(ROUNDS):
        for executor, times in walls.items():
            repository.upstream.commit(f"{executor} {number}")
            start = time.perf_counter()
            repository.run("up", "--on", executor)
            times.append(time.perf_counter() - start)
    local, on_slurm = (sorted(times)[ROUNDS // 2] for times in walls.values())
    print(f"one tiny row: {local:.1f} s here, {on_slurm:.1f} s on Slurm", flush=True)
    return Target("the seconds that Slurm adds to a row", on_slurm - local, 10)


def cpu_of_jobs(extension: Extension, shards: int) -> list[float]:
    """In the order of their ends. The flag makes the row stale, and each call starts with no objects."""
    shutil.rmtree(Path(extension.run.environment["WHEELHOUSE_CACHE_DIR"]) / "compiled", ignore_errors=True)
    extension.change(shards=shards, extra_env={"FLAG": f"-DSHARDS={shards}"})
    log = extension.run("up", "--on", "slurm", timeout=3600).stderr
    return [float(seconds) for seconds in re.findall(r"and ([\d.]+) seconds of CPU", log)]


def sharding(extension: Extension) -> Target:
    extension.commit({f"src/sort{number:02}.cu": KERNEL.format(number=number) for number in range(FILES)})
    extension.change(requires_cuda=True, torch_cuda_arch_list="9.0")
    # One job at a time: these nodes share their cores, which would slow the shards and not the whole job.
    extension.configure(slurm={"partition": "kept", "options": ["--exclusive"]})
    *shards, last = cpu_of_jobs(extension, SHARDS)
    [whole] = cpu_of_jobs(extension, 1)
    print(
        f"CPU seconds for {FILES} CUDA files: one job {whole}, shards {shards}, last job {last}", flush=True
    )
    return Target(
        "the slowest shard plus the last job, over one job, in CPU time", (max(shards) + last) / whole, 0.35
    )


def run(scratch: Path) -> list[Target]:
    if obstacle := slurm.obstacle():
        print(f"skipped: {obstacle}")
        return []
    with slurm.running_cluster() as cluster:
        return [
            overhead(Builds(program(scratch, "overhead", cluster))),
            sharding(Extension(program(scratch, "shards", cluster))),
        ]
