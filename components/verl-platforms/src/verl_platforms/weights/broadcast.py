"""Sends weights with the broadcast of the platform's collectives."""

from collections.abc import AsyncIterator, Iterator
from typing import Any

from verl.plugin.platform import get_platform

from verl_platforms.weights.buckets import Bucket
from verl_platforms.weights.engine import BucketEngine
from verl_platforms.weights.group import Group


class BroadcastEngine(BucketEngine):
    """One bucket travels while the sender fills the next, and while the receivers load the one before."""

    def backend(self) -> str:
        platform = get_platform()
        device = platform.device_name
        return "cpu:gloo" if device == "cpu" else f"cpu:gloo,{device}:{platform.communication_backend_name()}"

    async def send_buckets(self, group: Group, buckets: AsyncIterator[Bucket]) -> None:
        travelling = None
        async for bucket in buckets:
            _wait(travelling)
            group.broadcast_message(bucket.header())
            travelling = _start(group, bucket)
        _wait(travelling)

    def receive_buckets(self, group: Group) -> Iterator[Bucket]:
        arrived = None
        while arrived is None or not arrived.is_last:
            bucket = Bucket.to_fill(group.broadcast_message(), self.device())
            travelling = _start(group, bucket)
            if arrived is not None:
                yield arrived
            _wait(travelling)
            arrived = bucket
        yield arrived


class HostBroadcastEngine(BroadcastEngine):
    """Goes through host memory and gloo, for devices that have no collectives between two jobs."""

    def backend(self) -> str:
        return "cpu:gloo"

    def device(self) -> str:
        return "cpu"


def _start(group: Group, bucket: Bucket) -> Any:
    return group.start_broadcast(bucket.data) if bucket.pieces else None


def _wait(work: Any) -> None:
    if work is not None:
        # On a device, this only orders the streams. Without the second call, buckets would pile up.
        work.wait()
        get_platform().synchronize()
