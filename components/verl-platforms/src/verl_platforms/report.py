"""What verl chooses in this process, and why."""

import importlib
import importlib.util
import sys
import warnings
from dataclasses import dataclass, field
from typing import Any

import torch
import verl
from verl.plugin.platform import get_platform

from verl_platforms import flaggems, profiler_adapter, settings
from verl_platforms.base import VendorPlatform
from verl_platforms.builds import wrong_builds
from verl_platforms.detection import detect
from verl_platforms.engines import resolve_engines
from verl_platforms.log import describe
from verl_platforms.vendors import FlagOS


@dataclass
class Report:
    facts: list[tuple[str, str]] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    """What limits a run, or is normal on a head node."""
    errors: list[str] = field(default_factory=list)
    """What would stop a run."""


def make_report() -> Report:
    report = Report([("Versions", f"verl {verl.__version__}, torch {torch.__version__}")])
    if "verl_platforms.plugin" not in sys.modules:
        report.missing.append("this plugin: verl did not load it; see VERL_USE_EXTERNAL_PLUGINS")
    try:
        platform = get_platform()
    except ValueError as error:
        report.errors.append(f"VERL_PLATFORM: {error}")
        return report
    for add in (_add_platform, _add_device, _add_profiler, _add_engines):
        try:
            add(report, platform)
        except Exception as error:
            report.errors.append(f"{add.__name__.removeprefix('_add_')}: {describe(error)}")
    return report


def _add_platform(report: Report, platform: Any) -> None:
    name = platform.vendor.name if isinstance(platform, VendorPlatform) else platform.vendor_name
    if isinstance(platform, FlagOS):
        name += f", on {platform.host.vendor_name}"
    report.facts += [("Platform", name), ("Why", _reason(platform))]


def _reason(platform: Any) -> str:
    if settings.text("VERL_PLATFORM"):
        return "VERL_PLATFORM names it"
    detection = detect()
    if detection.vendor is None:
        accepts = platform.is_platform_available(use_smi_check=True)
        cause = "its own check accepts this host" if accepts else "verl falls back to it"
        return f"{cause} ({detection.reason})"
    if detection.vendor == getattr(platform, "vendor", None):
        return detection.reason
    name = detection.vendor.name
    return f"another plugin chose it first, though this host looks like {name}: {detection.reason}"


def _add_device(report: Report, platform: Any) -> None:
    device, backend = platform.device_name, platform.communication_backend_name()
    count = platform.device_count() if platform.is_available() else 0
    report.facts += [
        ("Devices", f"{count} of type {device}, masked by {platform.visible_devices_envvar()}"),
        ("Collectives", backend),
    ]
    if isinstance(platform, VendorPlatform) and (problem := platform.vendor.runtime_problem()):
        report.missing.append(f"the runtime: {problem}")
    elif count == 0:
        report.missing.append(f"a device: torch.{device} sees none in this process")
    if not torch.distributed.is_backend_available(backend):
        report.missing.append(f"{backend}: torch.distributed has no such backend")
    if isinstance(platform, VendorPlatform):
        report.missing += [f"a package: {line}" for line in wrong_builds(platform.vendor)]


def _add_profiler(report: Report, platform: Any) -> None:
    hooks = profiler_adapter.hooks_of(platform)
    if hooks is None:
        report.facts.append(("Profiler", "verl's own choice of activities"))
        return
    # The adapter warns here if it does not recognise this verl.
    importlib.import_module("verl.utils.profiler.torch_profile")
    route = "verl's hooks" if profiler_adapter.verl_calls_hooks() else "the adapter"
    report.facts.append(("Profiler", f'activity {hooks[0].name}, keyword "{hooks[1]}", through {route}'))


def _add_engines(report: Report, platform: Any) -> None:
    # verl warns of each engine that it cannot import, and only that warning has the cause.
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        engines = resolve_engines()
    for (model_type, backend), engine in engines.items():
        name = engine.__name__ if isinstance(engine, type) else "none"
        report.facts.append(("Engine", f"{backend:8} {model_type:14} {name}"))
        if isinstance(engine, Exception):
            report.errors.append(str(engine))
    if None in engines.values():
        causes = (str(each.message) for each in caught if str(each.message).startswith("megatron engine"))
        report.missing.append(f"Megatron: {next(causes, 'verl cannot import it')}")

    if any(isinstance(engine, type) and issubclass(engine, flaggems.FlagGems) for engine in engines.values()):
        _add_flaggems(report)
    elif flaggems.is_switched_on():
        report.facts.append(("FlagGems", "switched on, but training uses it only with VERL_PLATFORM=flagos"))


def _add_flaggems(report: Report) -> None:
    operators = flaggems.requested_operators()
    if operators is None:
        report.facts.append(("FlagGems", "off"))
        return
    scope = "all operators" + (f" but {', '.join(operators.unused)}" if operators.unused else "")
    report.facts.append(("FlagGems", f"only {', '.join(operators.only)}" if operators.only else scope))
    if importlib.util.find_spec("flag_gems") is None:
        report.missing.append("flag_gems: it is switched on, but not installed")
