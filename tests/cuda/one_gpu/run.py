"""Builds the CUDA back end, then checks and measures it on one GPU. It needs nvcc, CMake and torch.

It compares every operation with the scalar reference, for up to 16 ranks as threads and two as processes;
between groups, the proxies copy memory in place of a network. It then times dispatch and combine against a
device-to-device copy and plain torch, and runs compute-sanitizer. It stops within ten minutes.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
NO_GPU = 77
TOPOLOGIES = [(1, 1), (2, 1), (2, 2), (4, 2), (8, 4), (8, 8), (16, 4)]
# Tokens for each rank, hidden, experts and top-k.
LOAD = (4096, 7168, 256, 8)
# Ranks wait for each other's kernels, so no two of their streams may share a hardware queue.
ENVIRONMENT = os.environ | {"CUDA_DEVICE_MAX_CONNECTIONS": "32", "CUDA_MODULE_LOADING": "EAGER"}
DEADLINE = time.monotonic() + 570
LONGEST_STEP = 90


class OutOfTime(Exception):
    pass


def run(*command):
    seconds = min(LONGEST_STEP, DEADLINE - time.monotonic())
    try:
        return subprocess.run(
            list(map(str, command)),
            env=ENVIRONMENT,
            stdout=subprocess.PIPE,
            text=True,
            timeout=seconds,
            check=False,
        )
    except subprocess.TimeoutExpired:
        if seconds < LONGEST_STEP:
            raise OutOfTime(" ".join(map(str, command))) from None
        raise


def build(folder, build_type):
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    found = re.match(r"(\d+)\.(\d)", run(*query).stdout) if shutil.which(query[0]) else None
    architecture = "".join(found.groups()) if found else "90"
    options = [f"-DCMAKE_BUILD_TYPE={build_type}", f"-DCMAKE_CUDA_ARCHITECTURES={architecture}-real"]
    subprocess.run(["cmake", "-S", FOLDER, "-B", folder, *options], stdout=subprocess.DEVNULL, check=True)
    subprocess.run(
        ["cmake", "--build", folder, "--parallel", str(os.cpu_count())], stdout=subprocess.DEVNULL, check=True
    )
    return folder / "one_gpu"


def passes(what, *command):
    try:
        result = run(*command)
    except subprocess.TimeoutExpired:
        print(f"FAILED: {what}: it hangs", flush=True)
        return False
    print(f"passed: {what}" if result.returncode == 0 else f"{result.stdout}FAILED: {what}", flush=True)
    return result.returncode == 0


def check(program):
    results = [
        passes(f"{ranks} ranks in groups of {size}", program, "verify", ranks, size)
        for ranks, size in TOPOLOGIES
    ]
    results.append(passes("2 processes over CUDA IPC", program, "processes"))
    return all(results)


def sanitize(program):
    if not shutil.which("compute-sanitizer"):
        print("skipped: compute-sanitizer is not on PATH")
        return True
    results = []
    # It may run one kernel of a process at a time, which ranks that are threads would not survive.
    for tool in ["memcheck", "racecheck", "synccheck"]:
        sanitizer = [
            "compute-sanitizer",
            "--tool",
            tool,
            "--target-processes",
            "all",
            "--error-exitcode",
            1,
            program,
        ]
        results.append(passes(f"compute-sanitizer's {tool}, 1 rank", *sanitizer, "verify", 1, 1))
        results.append(passes(f"compute-sanitizer's {tool}, 2 processes", *sanitizer, "processes"))
    return all(results)


def figures(*command):
    result = run(*command)
    result.check_returncode()
    return map(float, result.stdout.split())


def measure(program, ranks):
    dispatch, combine, copy, size = figures(program, "measure", ranks, *LOAD)
    in_torch = figures(sys.executable, FOLDER / "torch_routing.py", "cuda", ranks, *LOAD)
    print(f"{ranks} ranks receive {size / 1e6:.0f} MB, which a copy moves at {size / copy / 1e9:.0f} GB/s")
    for name, ours, theirs in zip(["dispatch", "combine"], [dispatch, combine], in_torch, strict=True):
        print(
            f"  {name}: {ours * 1e3:.2f} ms; {copy / ours:.0%} of the copy's bandwidth (target: 90%); "
            f"{theirs / ours:.1f} times as fast as torch (target: 3)"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=FOLDER.parents[2] / "build/one-gpu", metavar="DIR")
    parser.add_argument("--build-type", default="Release", help="CMake's")
    options = parser.parse_args()
    if not shutil.which("nvcc"):
        print("skipped: nvcc is not on PATH")
        return 0
    program = build(options.build, options.build_type)
    gpu = run(program, "name")
    if gpu.returncode == NO_GPU:
        print(f"built {program}\nskipped: {gpu.stdout.strip()}")
        return 0
    print(gpu.stdout.strip(), flush=True)
    try:
        if not check(program):
            return 1
        for ranks in [2, 4, 8]:
            measure(program, ranks)
        return 0 if sanitize(program) else 1
    except OutOfTime as step:
        print(f"FAILED: ten minutes left no time for {step}, or for the steps after it")
        return 1


if __name__ == "__main__":
    sys.exit(main())
