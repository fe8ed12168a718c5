"""The profiler tool `vtune`: names verl's steps and stages for an Intel VTune that runs the job."""

import functools
from collections.abc import Callable
from typing import Any

import torch


def adapt_profiler(module: Any) -> None:
    construct = module.DistProfiler.__init__

    @functools.wraps(construct)
    def with_vtune(profiler: Any, *args: Any, **kwargs: Any) -> None:
        construct(profiler, *args, **kwargs)
        # verl does nothing for a tool that it does not know.
        if profiler._tool == "vtune" and profiler.check_enable():
            profiler._impl = _Ranges()

    module.DistProfiler.__init__ = with_vtune


class _Ranges:
    def __init__(self) -> None:
        if not torch.profiler.itt.is_available():
            raise RuntimeError(f"profiler.tool=vtune needs ITT, which torch {torch.__version__} lacks")
        self._in_step = False

    def start(self, profile_step: int | None = None, **_: object) -> None:
        self.stop()
        torch.profiler.itt.range_push("step" if profile_step is None else f"step {profile_step}")
        self._in_step = True

    def stop(self) -> None:
        if self._in_step:
            torch.profiler.itt.range_pop()
        self._in_step = False

    def annotate(self, message: str | None = None, role: str | None = None, **_: object) -> Any:
        def decorate(stage: Callable[..., Any]) -> Any:
            return torch.profiler.itt.range("{}", message or role or stage.__name__)(stage)

        return decorate
