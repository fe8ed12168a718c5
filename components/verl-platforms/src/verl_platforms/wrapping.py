"""Replaces one of verl's functions for our platforms, and for no others."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from verl.plugin.platform import get_platform

from verl_platforms.base import VendorPlatform


def wrap(owner: object, name: str, replacement: Callable[..., Any], on: type = VendorPlatform) -> None:
    """On a platform of class `on`, a call becomes `replacement(platform, original, *args, **kwargs)`.

    The platform is looked up at each call, because asking for it during an import would fix it too soon.
    """
    original = getattr(owner, name)

    @functools.wraps(original)
    def choose(*args: Any, **kwargs: Any) -> Any:
        platform = get_platform()
        if isinstance(platform, on):
            return replacement(platform, original, *args, **kwargs)
        return original(*args, **kwargs)

    setattr(owner, name, choose)


@contextmanager
def replaced(owner: object, **values: object) -> Iterator[None]:
    """For the length of one call into verl. It also changes verl's settings, which forbid assignment."""
    before = {name: vars(owner)[name] for name in values}
    vars(owner).update(values)
    try:
        yield
    finally:
        vars(owner).update(before)
