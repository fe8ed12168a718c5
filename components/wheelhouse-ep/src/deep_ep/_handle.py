"""The handle of a high-throughput dispatch."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from torch import Tensor
from wheelhouse_ep import _native

from deep_ep._backend import Backend

_ROUTES = 1


class DispatchHandle(tuple[Any, ...]):
    """A tuple as long as DeepEP's: 6 within one group, else 10.

    [-4] is int32 [ranks]: the rows received from ranks 0 to i. [0] is int32 [ranks, ranks], with those
    numbers in this rank's column, and zeros in the others. Both are made when they are first read, as the
    frameworks never do. [1] is private, and the rest are None.
    """

    _backend: Backend
    _rank: int
    _ranks: int

    @classmethod
    def of(
        cls, routes: _native.Handle, backend: Backend, rank: int, ranks: int, groups: int
    ) -> "DispatchHandle":
        handle = cls((None, routes, *[None] * (4 if groups == 1 else 8)))
        handle._backend, handle._rank, handle._ranks = backend, rank, ranks
        return handle

    @property
    def tokens(self) -> int:
        return routes_of(self).tokens

    @property
    def rows(self) -> int:
        return routes_of(self).rows

    @property
    def tensors(self) -> list[Tensor]:
        return routes_of(self).tensors

    @cached_property
    def rows_up_to_rank(self) -> Tensor:
        return self._backend.first_rows(routes_of(self), self._ranks)[1:].clone()

    @cached_property
    def _items(self) -> tuple[Any, ...]:
        items = list(super().__iter__())
        items[-4] = self.rows_up_to_rank
        items[0] = self.rows_up_to_rank.new_zeros(self._ranks, self._ranks)
        items[0][:, self._rank] = self.rows_up_to_rank
        return tuple(items)

    def __getitem__(self, index: Any) -> Any:
        return self._items[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items)


def routes_of(handle: object) -> _native.Handle:
    """A handle may have been taken apart, and put together as a plain tuple or list."""
    items = tuple(handle) if isinstance(handle, list) else handle
    if isinstance(items, tuple) and len(items) > _ROUTES:
        routes = tuple.__getitem__(items, _ROUTES)
        if isinstance(routes, _native.Handle):
            return routes
    raise TypeError(f"handle must be one that dispatch returned, not {type(handle).__name__}")
