"""Some of flash-attention's files for four GPUs, in each way that saves work, beside plain `pip wheel`."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench.flash_attention import FlashAttention
from bench.measure import Target
from bench.source_build import PYTHONS, ratios

GPUS = "8.0;9.0;10.0;12.0"
PTX_FROM = {"9.0": "8.0", "12.0": "10.0"}


def run(scratch: Path) -> Iterator[Target]:
    bench = FlashAttention(scratch, GPUS, files=4)
    plain = bench.plain()
    yield from ratios("cold", bench.build("cold"), plain, 1.05)
    yield from ratios("the second Python", bench.build("second Python", python=PYTHONS[1]), plain, 0.10)

    with (bench.source / "flash_attn/bert_padding.py").open("a") as module:
        module.write("# A change to Python code only.\n")
    bench.commit()
    yield from ratios("a Python-only commit", bench.build("Python-only commit"), plain, 0.10)

    bench.configure(GPUS, ptx_from=PTX_FROM)
    # It says whether the next figure is for the same machine code.
    subprocess.run(bench.command("compare-ptx"), check=False)
    bench.forget()
    yield from ratios("cold, with ptx_from", bench.build("cold, with ptx_from"), plain, 0.65)

    # Nothing has been compiled for compute_120 since the cache was emptied.
    bench.configure(GPUS.removesuffix(";12.0"))
    bench.build("three GPUs, in preparation")
    bench.configure(GPUS)
    yield from ratios("adding the fourth GPU", bench.build("the fourth GPU"), plain, 0.40)
