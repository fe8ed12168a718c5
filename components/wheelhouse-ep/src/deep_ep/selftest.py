"""Checks and measures expert parallelism between the ranks of a torchrun or srun job."""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

import torch
import torch.distributed as dist
from torch import Tensor
from wheelhouse_ep._import_hook import describe_mixture
from wheelhouse_ep._native import instruction_set

from deep_ep import Buffer
from deep_ep._settings import device_or_default

LOCAL_EXPERTS = 8
ROUNDS = 10


def join_job(rendezvous: str | None) -> None:
    rank = os.environ.get("RANK", os.environ.get("SLURM_PROCID"))
    ranks = os.environ.get("WORLD_SIZE", os.environ.get("SLURM_NTASKS"))
    if rank is None or ranks is None:
        sys.exit("run this under torchrun or srun, or pass --spawn 2")
    # srun names no meeting place. The first node of its job is where rank 0 runs.
    if rendezvous is None and "MASTER_ADDR" not in os.environ:
        nodes = subprocess.check_output(["scontrol", "show", "hostnames"], text=True)
        rendezvous = f"tcp://{nodes.split()[0]}:{os.environ.get('MASTER_PORT', 29500)}"
    dist.init_process_group("gloo", init_method=rendezvous, rank=int(rank), world_size=int(ranks))


def own_gpu(gpus: int) -> int:
    """A launcher shows each rank either all GPUs of its host, or only its own."""
    return int(os.environ.get("LOCAL_RANK", os.environ.get("SLURM_LOCALID", "0"))) % gpus


def spawn(ranks: int) -> int:
    with tempfile.TemporaryDirectory() as folder:
        command = [
            sys.executable,
            "-m",
            "deep_ep.selftest",
            *sys.argv[1:],
            f"--rendezvous=file://{folder}/store",
        ]
        shared = {"WORLD_SIZE": str(ranks), "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
        children = [
            subprocess.Popen(
                command, env=os.environ | shared | dict.fromkeys(["RANK", "LOCAL_RANK"], str(rank))
            )
            for rank in range(ranks)
        ]
        return int(any([child.wait() for child in children]))


def tokens_of(rank: int, count: int, hidden: int, experts: int) -> tuple[Tensor, Tensor]:
    """Small whole numbers, whose sums bf16 holds exactly, and their experts. Any rank can make any rank's."""
    generator = torch.Generator().manual_seed(rank)
    ids = torch.rand(count, experts, generator=generator).topk(min(8, experts)).indices
    return torch.randint(-8, 9, (count, hidden), generator=generator, dtype=torch.int8).bfloat16(), ids


def high_throughput(buffer: Buffer, x: Tensor, ids: Tensor) -> Callable[[], tuple[Tensor, Tensor]]:
    """A round trip that gives its result, and by what each token should have been multiplied."""
    per_rank, per_group, per_expert, in_rank, _ = buffer.get_dispatch_layout(
        ids, LOCAL_EXPERTS * buffer.group_size
    )

    def round_trip() -> tuple[Tensor, Tensor]:
        rows, _, _, _, handle, event = buffer.dispatch(
            x, None, per_rank, per_group, in_rank, per_expert, async_finish=True
        )
        if not isinstance(rows, Tensor) or handle is None:
            raise TypeError("a dispatch of bf16 rows must give rows and a handle")
        return buffer.combine(rows, handle, previous_event=event)[0], in_rank.sum(1, keepdim=True)

    return round_trip


def low_latency(buffer: Buffer, x: Tensor, ids: Tensor) -> Callable[[], tuple[Tensor, Tensor]]:
    weights = (ids % 3).float()

    def round_trip() -> tuple[Tensor, Tensor]:
        rows, _, handle, _, hook = buffer.low_latency_dispatch(
            x, ids, len(x), LOCAL_EXPERTS * buffer.group_size, use_fp8=False, return_recv_hook=True
        )
        if not isinstance(rows, Tensor) or hook is None:
            raise TypeError("this dispatch must give plain rows and a hook")
        hook()
        return buffer.low_latency_combine(rows, ids, weights, handle)[0], weights.sum(1, keepdim=True)

    return round_trip


def replayed(round_trip: Callable[[], tuple[Tensor, Tensor]]) -> Callable[[], tuple[Tensor, Tensor]]:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        combined, factor = round_trip()

    def replay() -> tuple[Tensor, Tensor]:
        combined.zero_()
        graph.replay()
        return combined, factor

    return replay


def measure(name: str, buffer: Buffer, x: Tensor, round_trip: Callable[[], tuple[Tensor, Tensor]]) -> bool:
    seconds, wrong = torch.zeros(ROUNDS), torch.zeros(1)
    for index in range(ROUNDS):
        dist.barrier()
        start = time.perf_counter()
        combined, factor = round_trip()
        buffer.synchronize()
        seconds[index] = time.perf_counter() - start
        wrong += (combined != x * factor.bfloat16()).any(1).sum().cpu()
    dist.all_reduce(seconds, dist.ReduceOp.MAX)
    dist.all_reduce(wrong)
    verdict = f"{int(wrong)} WRONG ROWS" if wrong else "correct"
    if dist.get_rank() == 0:
        print(f"{name}, {len(x)} tokens: {verdict}; a round trip takes {seconds.median() * 1e3:.2f} ms")
    return not wrong


def print_topology(buffer: Buffer) -> None:
    lanes = min(buffer.nvl_group_size, buffer.group_size)
    network = buffer.runtime.describe_network() or "no network"
    group, lane = divmod(buffer.rank, lanes)
    ours = f"rank {buffer.rank}: group {group}, lane {lane}, {socket.gethostname()}"
    lines = [""] * buffer.group_size
    device = f"CPU with {instruction_set()}" if buffer.device.type == "cpu" else buffer.device
    # Hosts may differ in what they have installed.
    mixture = f"\n  This is wheelhouse-ep, but {text}" if (text := describe_mixture()) else ""
    dist.all_gather_object(lines, f"{ours}, {device}, {network}{mixture}")
    if buffer.rank == 0:
        print(
            *lines,
            *(
                f"{name}={value}"
                for name, value in sorted(os.environ.items())
                if name.startswith(("FI_", "WHEELHOUSE_EP_"))
            ),
            sep="\n",
        )


def run(options: argparse.Namespace) -> bool:
    ranks, hidden, lanes = dist.get_world_size(), options.hidden, options.nvl_group_size
    experts, few = LOCAL_EXPERTS * ranks, min(options.tokens, 128)
    if device_or_default(None).type == "cuda":
        torch.cuda.set_device(own_gpu(torch.cuda.device_count()))
    config = Buffer.get_dispatch_config(ranks)
    rdma_bytes = max(
        config.get_rdma_buffer_size_hint(2 * hidden, ranks, lanes),
        Buffer.get_low_latency_rdma_size_hint(few, hidden, ranks, experts),
    )
    nvl_bytes = config.get_nvl_buffer_size_hint(2 * hidden, ranks, lanes)
    buffer = Buffer(dist.group.WORLD, nvl_bytes, rdma_bytes, low_latency_mode=True, nvl_group_size=lanes)
    print_topology(buffer)
    x, ids = (each.to(buffer.device) for each in tokens_of(buffer.rank, options.tokens, hidden, experts))
    results = [
        measure("high throughput", buffer, x, high_throughput(buffer, x, ids)),
        measure("low latency", buffer, x[:few], low_latency(buffer, x[:few], ids[:few])),
    ]
    if buffer.device.type == "cuda":
        in_graph = replayed(low_latency(buffer, x[:few], ids[:few]))
        results.append(measure("low latency in a CUDA graph", buffer, x[:few], in_graph))
    buffer.destroy()
    return all(results)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m deep_ep.selftest", description=__doc__)
    parser.add_argument("--tokens", type=int, default=1024, help="per rank")
    parser.add_argument("--hidden", type=int, default=7168)
    parser.add_argument("--nvl-group-size", type=int)
    parser.add_argument(
        "--spawn", type=int, metavar="RANKS", help="start this many ranks here, without a launcher"
    )
    parser.add_argument("--rendezvous", metavar="URL", help="torch.distributed's init_method")
    options = parser.parse_args()
    if options.spawn and not options.rendezvous:
        return spawn(options.spawn)
    join_job(options.rendezvous)
    try:
        return 0 if run(options) else 1
    except (ValueError, RuntimeError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    finally:
        dist.destroy_process_group()


if __name__ == "__main__":
    sys.exit(main())
