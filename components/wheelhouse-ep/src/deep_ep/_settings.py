"""The environment variables, by which frameworks can be configured without being changed."""

import os
import re
from datetime import timedelta

import torch
from wheelhouse_ep._native import Options, has_cuda_kernels

PREFIX = "WHEELHOUSE_EP_"


def _positive_integer(name: str, default: int) -> int:
    text = os.environ.get(PREFIX + name) or str(default)
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise ValueError(f"{PREFIX}{name} must be a positive whole number, not {text!r}")
    return int(text)


def _switch(name: str, default: str = "0") -> bool:
    text = os.environ.get(PREFIX + name) or default
    if text not in {"0", "1"}:
        raise ValueError(f"{PREFIX}{name} must be 0 or 1, not {text!r}")
    return text == "1"


def _place_on_host() -> tuple[int, int]:
    """As the launcher counts, since a host's ranks may be in several expert-parallel groups."""
    for names in [("LOCAL_RANK", "LOCAL_WORLD_SIZE"), ("SLURM_LOCALID", "SLURM_NTASKS_PER_NODE")]:
        rank, ranks = (os.environ.get(name, "") for name in names)
        if rank.isdecimal() and ranks.isdecimal() and int(rank) < int(ranks):
            return int(rank), int(ranks)
    return 0, 1


def group_size_or_default(nvl_group_size: int | None) -> int:
    return _positive_integer("NVL_GROUP_SIZE", 8) if nvl_group_size is None else nvl_group_size


def device_or_default(device: torch.device | str | None) -> torch.device:
    """A GPU gets its index: that of the current one, unless it has one."""
    best = "cuda" if has_cuda_kernels() and torch.cuda.is_available() else "cpu"
    name = str(device or os.environ.get(PREFIX + "DEVICE") or best)
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise ValueError(f"device, or {PREFIX}DEVICE, must be cpu, cuda or cuda:N, not {name!r}")
    if name != "cpu" and not torch.cuda.is_available():
        raise ValueError(f"the buffer cannot be on {name}, as torch sees no GPU")
    return torch.device(f"cuda:{torch.cuda.current_device()}" if name == "cuda" else name)


def proxy_count() -> int:
    return _positive_integer("PROXIES", 2)


def graph_tokens() -> int:
    return _positive_integer("GRAPH_TOKENS", 1024)


def result_rows_or_default(result_rows: int | None) -> int:
    if result_rows is None:
        return _positive_integer("RESULT_ROWS", 0) if os.environ.get(PREFIX + "RESULT_ROWS") else 0
    if not 0 <= result_rows < 2**31:
        raise ValueError(f"result_rows must be from 0 to {2**31 - 1}, not {result_rows}")
    return result_rows


def in_place_choice() -> bool | None:
    return _switch("IN_PLACE") if os.environ.get(PREFIX + "IN_PLACE") else None


def uses_gpu_direct() -> bool:
    return _switch("GPU_DIRECT", "1")


def options_from_environment() -> Options:
    options = Options()
    options.timeout = timedelta(seconds=_positive_integer("TIMEOUT", int(options.timeout.total_seconds())))
    options.fabric.provider = os.environ.get(PREFIX + "PROVIDER", "")
    options.fabric.nic = os.environ.get(PREFIX + "NIC", "")
    options.fabric.local_rank, options.fabric.local_ranks = _place_on_host()
    options.fabric.most_in_flight = _positive_integer("MAX_IN_FLIGHT", options.fabric.most_in_flight)
    options.fabric.synchronous_writes = _switch("SYNC_WRITES")
    options.fabric.use_fences = _switch("FENCE")
    return options
