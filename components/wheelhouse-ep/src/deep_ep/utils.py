"""Events. On the CPU a call has done its work when it returns, so there is nothing to wait for."""

from collections.abc import Sequence

import torch

from deep_ep._pooled_results import note_stream


class EventHandle:
    """A point in a CUDA stream: by default, the current one."""

    def __init__(self, stream: torch.cuda.Stream | None = None) -> None:
        self.recorded: torch.cuda.Event | None = None
        if torch.cuda.is_initialized():
            stream = torch.cuda.current_stream() if stream is None else stream
            note_stream(stream)
            self.recorded = stream.record_event()

    def current_stream_wait(self) -> None:
        """Makes the current stream wait for that point."""
        if self.recorded is not None:
            stream = torch.cuda.current_stream()
            note_stream(stream)
            stream.wait_event(self.recorded)


class EventOverlap:
    """What a call returns to wait on. `event` is None unless the call was made with `async_finish`."""

    def __init__(
        self, event: EventHandle | None = None, extra_tensors: Sequence[torch.Tensor] | None = None
    ) -> None:
        self.event = event
        self.extra_tensors = extra_tensors

    def current_stream_wait(self) -> None:
        if self.event is None:
            raise ValueError("there is no event to wait for; the call was not made with async_finish=True")
        self.event.current_stream_wait()

    def __enter__(self) -> "EventOverlap":
        return self

    def __exit__(self, *exception: object) -> None:
        if self.event is not None:
            self.event.current_stream_wait()
