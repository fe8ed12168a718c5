"""When the memory of a result in a GPU's shared pool may be used again.

torch's allocator knows nothing of that pool, so `record_stream` does nothing for these tensors. Instead, the
memory of one that has been dropped waits for all streams that may have used it.
"""

from collections import deque
from collections.abc import Callable

import torch
from wheelhouse_ep import _native

_streams: set[torch.cuda.Stream] = set()


def note_stream(stream: torch.cuda.Stream) -> None:
    """It has made a call, or has recorded or waited for an event, and so may use a result."""
    _streams.add(stream)


class PooledResults:
    def __init__(self, is_capturing: Callable[[torch.cuda.Stream], bool]) -> None:
        self._is_capturing = is_capturing
        self._default_stream = torch.cuda.default_stream()
        note_stream(self._default_stream)
        self._held: list[_native.Memory] = []
        self._dropped: deque[tuple[list[torch.cuda.Event], list[_native.Memory]]] = deque()

    def hold(self, memory: _native.Memory) -> None:
        self._held.append(memory)

    def sweep(self) -> None:
        """Lets go of what no tensor and no stream uses any more. It makes no stream wait."""
        dropped = [memory for memory in self._held if memory.is_last_reference]
        if not (dropped or self._dropped):
            return
        streams = [stream for stream in _streams.copy() if stream.device == self._default_stream.device]
        # An event's query would break a capture.
        if any(map(self._is_capturing, streams)):
            return
        if dropped:
            self._held = [memory for memory in self._held if memory not in dropped]
            events = [stream.record_event() for stream in streams if not stream.query()]
            self._dropped.append((events, dropped))
        while self._dropped and all(event.query() for event in self._dropped[0][0]):
            self._dropped.popleft()

    def clear(self) -> None:
        self._held.clear()
        self._dropped.clear()
