"""Keeps a worker on the cores that are nearest to its device. verl's own function knows only NVIDIA's."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from verl_platforms.base import VendorPlatform
from verl_platforms.log import warning_on_failure
from verl_platforms.wrapping import wrap

PCI_DEVICES = Path("/sys/bus/pci/devices")


def adapt_affinity(module: Any) -> None:
    wrap(module, "set_numa_affinity", _set_affinity)


def _set_affinity(platform: VendorPlatform, original: Callable[[], None]) -> None:
    # It is only for speed, so training goes on without it.
    with warning_on_failure("keep this worker on the cores near its device"):
        if address := platform.pci_address():
            _keep_near(address)
        elif platform.device_name == "cuda":
            original()


def _keep_near(address: str) -> None:
    near: set[int] = set()
    for span in (PCI_DEVICES / address / "local_cpulist").read_text().strip().split(","):
        first, _, last = span.partition("-")
        near.update(range(int(first), int(last or first) + 1))
    # A scheduler may have given the job only other cores.
    if cores := near & os.sched_getaffinity(0):
        # Linux sets it for one thread at a time, and Ray and torch have started theirs.
        for thread in os.listdir("/proc/self/task"):
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread), cores)
