"""What our checkpoint engines share: who takes part, and the stream of buckets."""

import time
from abc import abstractmethod
from collections.abc import AsyncIterator, Iterable, Iterator
from datetime import timedelta
from typing import Any

import ray
import torch
from verl.checkpoint_engine.base import CheckpointEngine, merge_weight_chunks
from verl.plugin.platform import get_platform

from verl_platforms.weights.buckets import Bucket, pack
from verl_platforms.weights.group import Group, Host, MeetingPoint


class BucketEngine(CheckpointEngine):  # type: ignore[misc]
    """The trainer's first rank sends, and each rollout worker receives. A subclass moves the bytes."""

    def __init__(
        self,
        bucket_size: int,
        is_master: bool = False,
        rebuild_group: bool = False,
        timeout_seconds: float = 1800,
        # These are options of verl's `nccl` engine, for which ours stands in. They change nothing here.
        group_name: str = "",
        multi_sender: bool = False,
        rollout_dtype: object = None,
    ) -> None:
        if bucket_size <= 0:
            raise ValueError("checkpoint_engine.update_weights_bucket_megabytes must be at least 1")
        self.bucket_size, self._is_master, self._rebuild = bucket_size, is_master, rebuild_group
        self._timeout = timedelta(seconds=timeout_seconds)
        self._host: Host | None = None
        self._group: Group | None = None

    @abstractmethod
    def backend(self) -> str:
        """For torch.distributed. It must include cpu:gloo."""

    @abstractmethod
    async def send_buckets(self, group: Group, buckets: AsyncIterator[Bucket]) -> None: ...

    @abstractmethod
    def receive_buckets(self, group: Group) -> Iterator[Bucket]: ...

    def device(self) -> Any:
        return get_platform().current_device()

    def joined(self, group: Group) -> None:
        """Called on each member of a new group."""

    def prepare(self) -> dict[str, Any]:
        if self._is_master and self._host is None:
            address = ray.util.get_node_ip_address().strip("[]") if ray.is_initialized() else "127.0.0.1"
            self._host = Host(address, self._timeout)
        group = self._group
        return {
            "point": self._host and self._host.meeting_point(),
            "place": group and (group.name, group.rank, group.size),
        }

    @classmethod
    def build_topology(
        cls, trainer_size: int, rollout_size: int, metadata: list[dict[str, Any]]
    ) -> tuple[dict[str, list[Any]], ...]:
        # verl may add and remove replicas between two updates. If it has not, the group is kept.
        places = [each["place"] for each in (metadata[0], *metadata[trainer_size:])]
        size = len(places)
        is_kept = places[0] and places == [(places[0][0], rank, size) for rank in range(size)]
        point = None if is_kept else metadata[0]["point"]
        return tuple(
            {"rank": ranks, "size": [size] * len(ranks), "point": [point] * len(ranks)}
            for ranks in ([0, *[None] * (trainer_size - 1)], list(range(1, size)))
        )

    def init_process_group(self, rank: int | None, size: int, point: MeetingPoint | None) -> None:
        if rank is not None and point is not None:
            self._leave()
            self._group = Group(point, rank, size, self.backend(), self._timeout)
            self.joined(self._group)

    def finalize(self) -> None:
        if self._rebuild:
            self._leave()
        get_platform().empty_cache()

    def _leave(self) -> None:
        if self._group is not None:
            self._group.close()
        self._group = None

    async def send_weights(
        self, weights: Iterable[tuple[str, torch.Tensor]], global_steps: int | None = None
    ) -> dict[str, float]:
        """verl logs the result with the step's metrics."""
        if self._group is None:
            # Each tensor is gathered from all of the trainer's ranks, as they ask for it.
            for _ in weights:
                pass
            return {}
        start, sent = time.perf_counter(), 0

        async def counted() -> AsyncIterator[Bucket]:
            nonlocal sent
            async for bucket in pack(weights, self.bucket_size, self.device()):
                sent += len(bucket.data)
                yield bucket

        await self.send_buckets(self._group, counted())
        return {"weights/sent_bytes": sent, "timing_s/send_weights": time.perf_counter() - start}

    async def receive_weights(
        self, global_steps: int | None = None
    ) -> AsyncIterator[tuple[str, torch.Tensor]]:
        if self._group is None:
            raise RuntimeError("receive_weights was called before init_process_group")

        async def chunks(group: Group) -> AsyncIterator[Any]:
            for bucket in self.receive_buckets(group):
                for chunk in bucket.chunks():
                    yield chunk

        async for named_tensor in merge_weight_chunks(chunks(self._group), self.bucket_size):
            yield named_tensor
