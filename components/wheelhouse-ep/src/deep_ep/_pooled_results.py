"""When the memory of a result in a GPU's shared pool may be used again.

torch's allocator knows nothing of that pool, so `record_stream` does nothing for these tensors. Instead, the
memory of one that has been dropped waits for all streams that may have used it.
"""

from collections import deque
from collections.abc import Callable

import torch
from wheelhouse_ep import _native


class PooledResults:
    def __init__(self, is_capturing: Callable[[torch.cuda.Stream], bool]) -> None:
        self._is_capturing = is_capturing
        self._streams = {torch.cuda.default_stream()}
        self._held: list[_native.Memory] = []
        self._dropped: deque[tuple[list[torch.cuda.Event], list[_native.Memory]]] = deque()

    def note_stream(self, stream: torch.cuda.Stream) -> None:
        self._streams.add(stream)

    def hold(self, memory: _native.Memory) -> None:
        self._held.append(memory)

    def sweep(self) -> None:
        """Lets go of what no tensor and no stream uses any more. It makes no stream wait."""
        dropped = [memory for memory in self._held if memory.is_last_reference]
        # An event's query would break a capture.
        if not (dropped or self._dropped) or any(map(self._is_capturing, self._streams)):
            return
        if dropped:
            self._held = [memory for memory in self._held if memory not in dropped]
            events = [stream.record_event() for stream in self._streams if not stream.query()]
            self._dropped.append((events, dropped))
        while self._dropped and all(event.query() for event in self._dropped[0][0]):
            self._dropped.popleft()

    def clear(self) -> None:
        self._held.clear()
        self._dropped.clear()
