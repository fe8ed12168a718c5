"""Sends weights with NIXL. verl's own engine for it needs cupy and torch.cuda."""

import importlib
import time
import uuid
from collections.abc import AsyncIterator, Iterator
from typing import Any

import torch
from verl.plugin.platform import get_platform

from verl_platforms.log import describe
from verl_platforms.weights.buckets import Bucket
from verl_platforms.weights.engine import BucketEngine
from verl_platforms.weights.group import Group


class NixlEngine(BucketEngine):
    """The ranks form a chain. Each reads a bucket from the one before, so no link carries it twice."""

    def __init__(self, bucket_size: int, device: str | None = None, **options: Any) -> None:
        """With `device="cpu"`, the bytes go through host memory."""
        super().__init__(bucket_size, **options)
        try:
            api = importlib.import_module("nixl._api")
        except ImportError as error:
            raise ImportError(f"this checkpoint engine needs the vendor's NIXL: {describe(error)}") from error
        self._agent = api.nixl_agent(uuid.uuid4().hex)
        self._device = device
        self._window: Any = None
        self._source: Any = None
        self._is_offered = False

    def backend(self) -> str:
        return "cpu:gloo"

    def device(self) -> Any:
        return self._device or super().device()

    def _new_window(self, is_trainer: bool) -> torch.Tensor:
        # Memory in an expandable segment cannot be registered. verl has them on only in its trainer.
        has_segments = is_trainer and torch.device(self.device()).type != "cpu"
        if has_segments:
            get_platform().set_allocator_settings("expandable_segments:False")
        window = torch.empty(self.bucket_size, dtype=torch.uint8, device=self.device())
        if has_segments:
            get_platform().set_allocator_settings("expandable_segments:True")
        return window

    def joined(self, group: Group) -> None:
        # It is registered once, as Cambricon's NIXL leaks memory at each registration.
        if self._window is None:
            self._window = self._new_window(is_trainer=group.rank == 0)
            self._agent.register_memory(self._window)
        if self._source is not None:
            self._agent.remove_remote_agent(self._source)
        if group.rank > 0:
            self._source = self._agent.add_remote_agent(group.receive_message(group.rank - 1))
        if group.rank + 1 < group.size:
            group.send_message(self._agent.get_agent_metadata(), group.rank + 1)

    async def send_buckets(self, group: Group, buckets: AsyncIterator[Bucket]) -> None:
        async for bucket in buckets:
            self._wait_for_reader(group)
            self._window[: len(bucket.data)] = bucket.data
            self._offer(group, bucket)
        self._wait_for_reader(group)

    def receive_buckets(self, group: Group) -> Iterator[Bucket]:
        is_last = False
        while not is_last:
            self._wait_for_reader(group)
            bucket = Bucket.to_fill(group.receive_message(group.rank - 1), self.device())
            place = group.receive_message(group.rank - 1)
            if place:
                self._read(place, len(bucket.data))
            group.send_message(b"", group.rank - 1)
            bucket.data.copy_(self._window[: len(bucket.data)])
            self._offer(group, bucket)
            is_last = bucket.is_last
            yield bucket
        self._wait_for_reader(group)

    def _describe(self, length: int) -> Any:
        return self._agent.get_xfer_descs(self._window[:length])

    def _offer(self, group: Group, bucket: Bucket) -> None:
        # NIXL does not wait for the device's streams.
        get_platform().synchronize()
        if group.rank + 1 < group.size:
            length = len(bucket.data)
            place = self._agent.get_serialized_descs(self._describe(length)) if length else b""
            group.send_message(bucket.header(), group.rank + 1)
            group.send_message(place, group.rank + 1)
            self._is_offered = True

    def _wait_for_reader(self, group: Group) -> None:
        if self._is_offered:
            group.receive_message(group.rank + 1)
        self._is_offered = False

    def _read(self, place: bytes, length: int) -> None:
        agent, deadline = self._agent, time.monotonic() + self._timeout.total_seconds()
        transfer = agent.initialize_xfer(
            "READ", self._describe(length), agent.deserialize_descs(place), self._source
        )
        state = agent.transfer(transfer)
        while state == "PROC" and time.monotonic() < deadline:
            time.sleep(0)
            state = agent.check_xfer_state(transfer)
        agent.release_xfer_handle(transfer)
        if state != "DONE":
            outcome = "timed out" if state == "PROC" else "failed"
            raise RuntimeError(f"NIXL's read of {length} bytes of weights {outcome}; see UCX_LOG_LEVEL=debug")
