"""Four shards and their last job, beside plain `pip wheel`."""

from pathlib import Path

from bench.flash_attention import FlashAttention
from bench.measure import Target

SHARDS = 4


def run(scratch: Path) -> list[Target]:
    bench = FlashAttention(scratch, "8.0", files=16)
    plain = bench.plain()
    shards, handed_over = [], str(scratch / "shards")
    for share in (f"{number + 1}/{SHARDS}" for number in range(SHARDS)):
        bench.forget()
        shards.append(bench.build(f"shard {share}", "--shard", share, "--cache-out", handed_over))
    bench.forget()
    last = bench.build("last job", "--cache-in", handed_over)
    together = max(timing.wall for timing in shards) + last.wall
    return [Target("the slowest shard plus the last job, over plain", together / plain.wall, 0.45)]
