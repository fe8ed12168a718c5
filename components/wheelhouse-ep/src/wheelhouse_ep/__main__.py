"""A dispatch and a combine between two processes, without torch. deep_ep.selftest is the full check."""

import multiprocessing
import struct
import sys
from array import array
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.connection import Connection

from wheelhouse_ep import _native
from wheelhouse_ep._import_hook import describe_mixture

TOKENS = 3
HIDDEN = 8
# Each rank has one expert. The last token goes to both.
EXPERTS_OF_TOKEN = [0, -1, 1, -1, 0, 1]


def matrix(typecode: str, values: list[int], rows: int) -> memoryview:
    return memoryview(array(typecode, values)).cast("B").cast(typecode, (rows, len(values) // rows))  # type: ignore[call-overload,no-any-return]


def as_bf16(numbers: list[int]) -> bytes:
    """One row for each number."""
    return b"".join(struct.pack("<f", number)[2:] * HIDDEN for number in numbers)


def rows_of(data: bytes) -> memoryview:
    return matrix("h", list(array("h", data)), len(data) // (2 * HIDDEN))


def run_rank(rank: int, peer: Connection) -> bool:
    def all_gather(ours: bytes) -> list[bytes]:
        peer.send_bytes(ours)
        return [ours, peer.recv_bytes()][:: 1 - 2 * rank]

    options = _native.Options()
    options.rank, options.ranks, options.nvl_bytes = rank, 2, 1 << 16
    buffer = _native.Buffer(options, all_gather)

    numbers = [10 * rank + token + 1 for token in range(TOKENS)]
    per_expert, in_rank = array("i", [0, 0]), matrix("b", [0] * 2 * TOKENS, TOKENS)
    buffer.count_routes(
        matrix("q", EXPERTS_OF_TOKEN, TOKENS), array("i", [0, 0]), array("i", [0]), per_expert, in_rank
    )
    fields, _, handle = buffer.dispatch(
        rows_of(as_bf16(numbers)), None, in_rank, per_expert, None, None, 1, 0
    )
    summed, _ = buffer.combine(rows_of(fields[0].read(2 * HIDDEN * handle.rows)), None, [], handle)

    is_right = summed.read(2 * HIDDEN * TOKENS) == as_bf16([*numbers[:-1], 2 * numbers[-1]])
    verdict = "correct" if is_right else "WRONG"
    print(f"rank {rank}: sent {TOKENS} tokens, received {handle.rows} rows; the combined result is {verdict}")
    return is_right


if __name__ == "__main__":
    if mixture := describe_mixture():
        print(f"note: {mixture}", flush=True)
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
        sys.exit(0 if all(pool.map(run_rank, range(2), multiprocessing.Pipe())) else 1)
