"""DeepEP's API for expert parallelism, on GPUs or CPUs, with any NVLink group size."""

import torch

from deep_ep.buffer import Buffer
from deep_ep.config import Config
from deep_ep.dynamic import DynamicBuffer
from deep_ep.elastic import ElasticBuffer, EPHandle
from deep_ep.utils import EventHandle, EventOverlap

topk_idx_t = torch.int64

__all__ = [
    "Buffer",
    "Config",
    "DynamicBuffer",
    "EPHandle",
    "ElasticBuffer",
    "EventHandle",
    "EventOverlap",
    "topk_idx_t",
]
