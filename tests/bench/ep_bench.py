"""wheelhouse-ep's dispatch and combine between two processes, against MPI, torch and memcpy."""

import json
import statistics
import subprocess
from pathlib import Path

from support.ep import install_ep, torchrun

from bench.measure import Target

FOLDER = Path(__file__).parent
SHARED_MEMORY_ONLY = [
    "--mca",
    "pml",
    "ob1",
    "--mca",
    "btl",
    "self,vader",
    "--mca",
    "oob_tcp_if_include",
    "lo",
]


def run(scratch: Path) -> list[Target]:
    python = install_ep(scratch)
    baseline = scratch / "mpi_baseline"
    subprocess.run(["mpicc", "-O3", "-march=native", "-o", baseline, FOLDER / "mpi_baseline.c"], check=True)
    mpirun = [
        "mpirun",
        "-n",
        "2",
        "--allow-run-as-root",
        "--oversubscribe",
        "--bind-to",
        "none",
        *SHARED_MEMORY_ONLY,
    ]

    targets = []
    for tokens, rounds, target in [(128, 300, 0.40), (4096, 15, 0.45)]:
        sizes = [str(tokens), str(rounds)]
        seconds = json.loads(torchrun(python, 2, FOLDER / "ep_ranks.py", *sizes))
        seconds["mpi"] = statistics.median(
            map(float, subprocess.check_output([*mpirun, baseline, *sizes]).split())
        )
        for way, taken in seconds.items():
            print(f"{tokens} tokens, {way}: {taken * 1e3:.2f} ms", flush=True)
        targets.append(
            Target(
                f"wheelhouse-ep over MPI at {tokens} tokens",
                seconds["wheelhouse_ep"] / seconds["mpi"],
                target,
            )
        )
    return targets
