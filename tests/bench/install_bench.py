"""`wheelhouse install` against `pip install --no-build-isolation`, each in a new environment."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from support.program import PROGRAM, TOOLS

from bench.measure import Target, time_with_memory
from bench.source_build import ratios, shown

PACKAGE = "causal-conv1d==1.7.0"


def environment_with(folder: Path, *requirements: str) -> Path:
    uv = [TOOLS / "uv", "--quiet", "--system-certs"]
    subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True)
    subprocess.run([*uv, "pip", "install", "--python", folder, "torch==2.11.0", *requirements], check=True)
    return folder / "bin/python"


def run(scratch: Path) -> Iterator[Target]:
    """It needs an installed CUDA 13.0, as pip does. wheelhouse starts from an empty cache."""
    timings = []
    for case in ("first", "second"):
        command = [
            PROGRAM,
            "install",
            PACKAGE,
            "--gpu-archs",
            "9.0",
            "--python",
            environment_with(scratch / case),
        ]
        timing = time_with_memory(command, {"WHEELHOUSE_CACHE_DIR": str(scratch / "cache")})
        timings.append(shown(f"wheelhouse, {case} environment", timing))

    python = environment_with(scratch / "pip", "pip", "wheel", "ninja", "packaging")
    variables = {
        "CAUSAL_CONV1D_FORCE_BUILD": "TRUE",
        "TORCH_CUDA_ARCH_LIST": "9.0",
        "MAX_JOBS": str(len(os.sched_getaffinity(0))),
        "PATH": f"{python.parent}:{os.environ['PATH']}",
    }
    command = [python, "-m", "pip", "install", "--quiet", "--no-cache-dir", "--no-build-isolation", PACKAGE]
    plain = shown("pip", time_with_memory(command, variables))
    yield Target("the first environment: time over pip's", timings[0].wall / plain.wall, 0.35)
    yield from ratios("the first environment", timings[0], plain, 0.25)
    yield Target("a second environment: time over pip's", timings[1].wall / plain.wall, 0.05)
