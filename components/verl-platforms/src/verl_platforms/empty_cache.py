"""Gives cached device memory back after each batch."""

from typing import Any

from verl.plugin.platform import get_platform


class EmptyCacheAfterBatch:
    """An engine mixin. Intel's allocator may fail without freeing its cache first, and VeOmni's batches of
    varying length make that cache grow until a colocated rollout has no memory."""

    def forward_backward_batch(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().forward_backward_batch(*args, **kwargs)  # type: ignore[misc]
        finally:
            get_platform().empty_cache()
