"""`wheelhouse audit`, with every check on, against `auditwheel show` on NVIDIA's NCCL wheel."""

import subprocess
import sys
from pathlib import Path

from support.program import PROGRAM, TOOLS

from bench.measure import Target, median, time_command, use_of

WHEEL = "nvidia-nccl-cu13==2.32.7"
ROUNDS = 5


def run(scratch: Path) -> list[Target]:
    subprocess.run([sys.executable, "-m", "pip", "download", "--no-deps", "-qd", scratch, WHEEL], check=True)
    (wheel,) = scratch.glob("*.whl")
    audit = [
        PROGRAM,
        "audit",
        wheel,
        "--gpu-archs",
        "8.0;9.0",
        "--max-glibc",
        "2.28",
        "--against",
        sys.executable,
    ]
    # They take turns, so that other work on the machine slows both alike.
    rounds = [
        (time_command(audit), time_command([TOOLS / "auditwheel", "show", wheel])) for _ in range(ROUNDS)
    ]
    ours, rival = (median(timings) for timings in zip(*rounds, strict=True))

    print(f"{wheel.name}, {wheel.stat().st_size / 1e6:.0f} MB; median of {ROUNDS}")
    for name, timing in (("wheelhouse audit", ours), ("auditwheel show", rival)):
        print(f"{name:18} {timing.wall:.2f} s ({timing.cpu:.2f} CPU seconds)")
    return [
        Target("the audit's time over auditwheel's", ours.wall / rival.wall, 0.6),
        Target("its heap in MiB", use_of(audit).heap_mib, 128),
    ]
