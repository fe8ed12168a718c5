"""Runs the checks in processes of their own, so that a runtime which crashes or hangs still gets a report."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from verl_platforms import settings

_CHECKS = ("collectives", "training_step", "weight_transfer", "profile")
_DEADLINE = "VERL_PLATFORMS_CHECK_SECONDS"


@dataclass
class Result:
    check: str
    verdict: str
    text: str
    output: list[str] = field(default_factory=list)
    """The last lines of a rank that failed."""


def run_checks(platform: str, ranks: int) -> Iterator[Result]:
    """After a failure, the remaining checks run in new processes."""
    remaining = list(_CHECKS)
    while remaining:
        with tempfile.TemporaryDirectory(prefix="verl-platforms-") as folder:
            for result in _attempt(platform, ranks, Path(folder), list(remaining)):
                remaining.remove(result.check)
                yield result


def _attempt(platform: str, size: int, folder: Path, names: list[str]) -> Iterator[Result]:
    limit = settings.seconds(_DEADLINE, 600)
    deadline = time.monotonic() + limit
    processes = [_start(platform, rank, size, folder, names) for rank in range(size)]
    try:
        while None in (statuses := [process.poll() for process in processes]):
            if any(statuses) or time.monotonic() > deadline:
                break
            time.sleep(0.1)
    finally:
        for process in processes:
            process.kill()
            process.wait()

    recorded = [[json.loads(line) for line in _lines(folder / f"results-{rank}")] for rank in range(size)]
    for position, name in enumerate(names):
        found = [results[position] if position < len(results) else None for results in recorded]
        if all(each and each[0] != "FAILED" for each in found):
            yield Result(name, *recorded[0][position])
            continue
        # When one rank dies, the others fail only because it is gone.
        silent = [rank for rank, each in enumerate(found) if each is None]
        died = [rank for rank in silent if statuses[rank]]
        failed = [rank for rank, each in enumerate(found) if each and each[0] == "FAILED"]
        failed.sort(key=lambda rank: (folder / f"results-{rank}").stat().st_mtime_ns)
        rank = (died or failed or silent)[0]
        if status := (died and statuses[rank]):
            text = f"it ended with {signal.Signals(-status).name if status < 0 else f'status {status}'}"
        else:
            text = recorded[rank][position][1] if failed else f"no answer in {limit:g} s; see {_DEADLINE}"
        yield Result(name, "FAILED", f"rank {rank}: {text}", _lines(folder / f"output-{rank}")[-12:])
        return


def _start(platform: str, rank: int, size: int, folder: Path, names: list[str]) -> subprocess.Popen[bytes]:
    variables = {
        "VERL_PLATFORM": platform,
        "RANK": str(rank),
        "LOCAL_RANK": str(rank),
        "WORLD_SIZE": str(size),
        "DIST_INIT_METHOD": f"{(folder / 'ranks').as_uri()}?rank={rank}&world_size={size}",
    }
    # All ranks are on this host, so gloo and NCCL need not listen to the network.
    environment = {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo", **os.environ, **variables}
    command = [sys.executable, "-m", "verl_platforms.conformance.rank", str(folder), *names]
    with (folder / f"output-{rank}").open("w") as output:
        return subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )


def _lines(path: Path) -> list[str]:
    return path.read_text(errors="replace").splitlines() if path.exists() else []
