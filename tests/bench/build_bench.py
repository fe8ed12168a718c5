"""A cold build, a second Python, a new commit and shards, each beside plain `pip wheel`."""

from collections.abc import Iterator
from pathlib import Path

from bench.flash_attention import PYTHONS, FlashAttention, ratio
from bench.measure import Target, Timing

SHARDS = 4


def run(scratch: Path) -> Iterator[Target]:
    bench = FlashAttention(scratch)
    plain = bench.plain()
    yield ratio("cold", bench.build("cold"), plain, 1.10)
    yield ratio("the second Python", bench.build("second Python", python=PYTHONS[1]), plain, 0.25)

    with (bench.source / "flash_attn/bert_padding.py").open("a") as module:
        module.write("# A change to Python code only.\n")
    bench.commit()
    yield ratio("a Python-only commit", bench.build("Python-only commit"), plain, 0.10)

    shards, handed_over = [], str(scratch / "shards")
    for share in (f"{number + 1}/{SHARDS}" for number in range(SHARDS)):
        bench.forget()
        shards.append(bench.build(f"shard {share}", "--shard", share, "--cache-out", handed_over))
    bench.forget()
    last = bench.build("last job", "--cache-in", handed_over)
    slowest = max(shards, key=lambda timing: timing.wall)
    together = Timing(slowest.wall + last.wall, slowest.cpu + last.cpu)
    yield ratio("the slowest shard plus the last job", together, plain, 0.45)
