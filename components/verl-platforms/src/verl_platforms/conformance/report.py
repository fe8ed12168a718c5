"""The outcome of the checks, with all that a bug report needs to say about the machine."""

import contextlib
import importlib.metadata
import os
import platform as host
from collections.abc import Iterator
from typing import Any

import torch

from verl_platforms.base import VendorPlatform
from verl_platforms.builds import wrong_builds
from verl_platforms.conformance.run import run_checks
from verl_platforms.log import warning_on_failure


def print_report(name: str, platform: Any) -> bool:
    """Whether no check failed."""
    ranks = 2 if platform.device_name == "cpu" else min(2, platform.device_count())
    print(f"\n```text\nverl-platforms: checks of {name}, on {ranks} rank{'s' * (ranks > 1)}")
    for label, text in _facts(platform):
        print(f"{label + ':':17}{text}", flush=True)
    passed = True
    for result in run_checks(name, ranks):
        print(f"{result.check.replace('_', ' ') + ':':17}{result.verdict}: {result.text}", flush=True)
        for line in result.output:
            print(f"    {line}")
        passed &= result.verdict != "FAILED"
    print("```")
    return passed


def _facts(platform: Any) -> Iterator[tuple[str, str]]:
    vendor = platform.vendor if isinstance(platform, VendorPlatform) else None
    versions = [f"torch {torch.__version__}"]
    for package in filter(
        None, (vendor.extension if vendor else "", "verl", "verl-platforms", "transformers", "ray")
    ):
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions.append(f"{package} {importlib.metadata.version(package)}")
    yield "host", f"{host.platform()}, Python {host.python_version()}"
    yield "packages", ", ".join(versions)
    device = platform.device_name
    with warning_on_failure("ask for the device's name"):
        device = platform.device_module.get_device_name()
    yield "devices", f"{platform.device_count()} x {device}, with {platform.communication_backend_name()}"
    mask = platform.visible_devices_envvar()
    yield "mask", f"{mask}={os.environ[mask]}" if mask in os.environ else "none"
    for line in wrong_builds(vendor) if vendor else ():
        yield "wrong build", line
