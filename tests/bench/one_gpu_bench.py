"""causal-conv1d, whose setup.py names nine GPUs, built cold for one with enforce_arch_list."""

from collections.abc import Iterator
from pathlib import Path

from bench.measure import Target
from bench.source_build import SourceBuild, ratios


def run(scratch: Path) -> Iterator[Target]:
    bench = SourceBuild(scratch, "causal-conv1d", "1.7.0", "9.0", {"CAUSAL_CONV1D_FORCE_BUILD": "TRUE"})
    bench.configure("9.0", enforce_arch_list=True)
    plain = bench.plain()
    yield from ratios("cold, for one GPU", bench.build("cold"), plain, 0.25)
