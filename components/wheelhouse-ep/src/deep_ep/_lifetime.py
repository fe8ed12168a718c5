"""When a buffer's back end is destroyed.

Python drops an object at any time and in any thread. Freeing GPU memory then would break the capture of a
CUDA graph, and no thread can tell whether another is capturing. So that waits for a call that synchronizes
the device in any case.
"""

import atexit
import warnings
import weakref

from deep_ep._backend import Backend

# Oldest first, so that all ranks destroy theirs in the same order. True: its buffer was dropped.
_backends: dict[Backend, bool] = {}


def watch(buffer: object, backend: Backend, explicitly_destroy: bool) -> None:
    _backends[backend] = False
    weakref.finalize(buffer, _on_drop, backend, explicitly_destroy).atexit = False


def destroy(backend: Backend) -> None:
    if _backends.pop(backend, None) is not None:
        backend.destroy()


def destroy_dropped() -> None:
    _destroy_each([backend for backend, is_dropped in _backends.copy().items() if is_dropped])


def _on_drop(backend: Backend, explicitly_destroy: bool) -> None:
    if backend not in _backends:
        return
    if explicitly_destroy:
        warnings.warn(
            "a buffer with explicitly_destroy=True was dropped without destroy(), and keeps its memory until "
            "the process exits",
            RuntimeWarning,
            stacklevel=1,
        )
    elif backend.can_be_destroyed_at_any_time:
        destroy(backend)
    else:
        _backends[backend] = True


def _destroy_each(backends: list[Backend]) -> None:
    for backend in backends:
        try:
            destroy(backend)
        except (RuntimeError, ValueError) as error:
            # It is not the fault of whoever called.
            warnings.warn(f"a buffer that was never destroyed had failed: {error}", RuntimeWarning, 1)


# Unlike a destructor, this runs while the interpreter is still whole, and without the GIL.
atexit.register(lambda: _destroy_each(list(_backends)))
