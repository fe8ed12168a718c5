"""Finds packages that are installed in their ordinary build, where only the vendor's own works."""

import contextlib
import importlib.metadata
from collections.abc import Callable
from typing import Any

from verl_platforms.base import VendorPlatform
from verl_platforms.declaration import Vendor
from verl_platforms.log import warn
from verl_platforms.wrapping import wrap


def wrong_builds(vendor: Vendor) -> list[str]:
    """One line for each. A package that is absent is not wrong, as most jobs need none of them."""
    found = []
    for package in vendor.own_builds:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            version = importlib.metadata.version(package)
            if vendor.device not in version.partition("+")[2]:
                found.append(f"{package} {version} is not the vendor's build, which has +{vendor.device}")
    return found


def adapt_worker(module: Any) -> None:
    def check(platform: VendorPlatform, original: Callable[..., None], *args: Any, **kwargs: Any) -> None:
        for line in wrong_builds(platform.vendor):
            warn(line)
        original(*args, **kwargs)

    wrap(module.Worker, "_configure_with_store", check)
