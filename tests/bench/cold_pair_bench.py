"""The cold build and plain `pip wheel` at once, so that a machine whose speed drifts slows both alike."""

import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from bench.flash_attention import FlashAttention
from bench.measure import Target, Timing


def on_cores(cores: list[int], build: Callable[[], Timing]) -> Timing:
    os.sched_setaffinity(0, cores)
    return build()


def run(scratch: Path) -> list[Target]:
    cores = sorted(os.sched_getaffinity(0))
    half = len(cores) // 2
    if half == 0:
        raise RuntimeError("the two builds need a core each")
    bench = FlashAttention(scratch, "8.0", files=2)
    # Processes, not threads: a Timing counts the CPU time of all its process's children.
    with ProcessPoolExecutor(2) as pool:
        plain = pool.submit(on_cores, cores[:half], bench.plain)
        cold = pool.submit(on_cores, cores[-half:], partial(bench.build, "cold"))
        return [Target("cold over plain, at the same time,", cold.result().wall / plain.result().wall, 1.10)]
