"""Compares what commands use at two sizes."""

from pathlib import Path

from support.program import PROGRAM

from bench.measure import Target, Use, use_of

# Ten, with room for sorting and for the processor's caches. Quadratic work would give a hundred.
MOST_GROWTH = 13


class Uses(dict[str, Use]):
    """What each case used, in the repository `folder`."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder

    def measure(self, case: str, *arguments: str | Path) -> None:
        command = [PROGRAM, "--config", self.folder / "versions.yaml", *arguments]
        self[case] = use_of(command, {"WHEELHOUSE_CACHE_DIR": str(self.folder / "cache")})


def compare(small: Uses, large: Uses) -> list[Target]:
    print(f"{'CPU seconds (heap in MiB)':28} {'1x':>16} {'10x':>16} {'growth':>14} {'MiB from disk':>14}")
    targets = []
    for case, before in small.items():
        after = large[case]
        cpu, heap = after.cpu / before.cpu, after.heap_mib / before.heap_mib
        columns = [f"{use.cpu:8.2f} ({use.heap_mib:5.0f})" for use in (before, after)]
        # Reading from disk costs CPU time too, so a size that alone left the file cache seems to grow faster.
        reads = [f"{use.disk_read_mib:7.0f}" for use in (before, after)]
        print(f"{case:28}", *columns, f"{cpu:7.1f} ({heap:4.1f})", "".join(reads))
        targets.append(Target(f"{case}: the growth of CPU time or heap", max(cpu, heap), MOST_GROWTH))
    return targets
