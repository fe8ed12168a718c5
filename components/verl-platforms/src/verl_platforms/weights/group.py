"""A process group of the trainer's first rank and the rollout's workers, beside the groups they are in."""

import socket
import uuid
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist
from torch.distributed import distributed_c10d


@dataclass(frozen=True)
class MeetingPoint:
    host: str
    port: int
    name: str


class Host:
    """The store through which the ranks find each other. It listens on one address only."""

    def __init__(self, address: str, timeout: timedelta) -> None:
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        listener = socket.create_server((address, 0), family=family)
        self._address, self._port = address, listener.getsockname()[1]
        options = {"wait_for_workers": False, "master_listen_fd": listener.detach()}
        self._store = dist.TCPStore(address, self._port, is_master=True, timeout=timeout, **options)

    def meeting_point(self) -> MeetingPoint:
        return MeetingPoint(self._address, self._port, f"weights-{uuid.uuid4().hex}")


class Group:
    """Messages go over gloo, and tensors over the backend of their device."""

    def __init__(self, point: MeetingPoint, rank: int, size: int, backend: str, timeout: timedelta) -> None:
        self.name, self.rank, self.size = point.name, rank, size
        store = dist.TCPStore(point.host, point.port, timeout=timeout)
        # torch has no public way to make a group of processes from different worlds, with any backend.
        self._group, _ = distributed_c10d._new_process_group_helper(
            size, rank, [], backend, store, group_name=point.name, timeout=timeout
        )
        distributed_c10d._world.pg_group_ranks[self._group] = {each: each for each in range(size)}

    def close(self) -> None:
        dist.destroy_process_group(self._group)

    def start_broadcast(self, tensor: torch.Tensor) -> Any:
        """From rank 0. The result has `wait`."""
        return self._group.broadcast([tensor], dist.BroadcastOptions())

    def broadcast_message(self, message: bytes = b"") -> bytes:
        return self._exchange(message, self.start_broadcast)

    def send_message(self, message: bytes, to: int) -> None:
        self._exchange(message, lambda tensor: self._group.send([tensor], to, 0))

    def receive_message(self, sender: int) -> bytes:
        return self._exchange(b"", lambda tensor: self._group.recv([tensor], sender, 0))

    @staticmethod
    def _exchange(message: bytes, start: Any) -> bytes:
        length = torch.tensor([len(message)], device="cpu")
        start(length).wait()
        content = bytearray(message or int(length))
        if content:
            start(torch.frombuffer(content, dtype=torch.uint8)).wait()
        return bytes(content)
