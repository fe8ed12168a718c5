"""Says which platform verl chooses here and why, which engines resolve, and what is missing."""

import argparse
import importlib
import importlib.util
import logging
import os
import sys
import warnings

from verl_platforms.log import describe

_NOT_INSTALLED = "it is not installed; install the vendor's torch, then verl 0.9.0 or later"


def _verl_problem() -> str | None:
    if importlib.util.find_spec("verl") is None:
        return _NOT_INSTALLED
    try:
        verl = importlib.import_module("verl")
    except Exception as error:
        return f"it cannot be imported ({describe(error)})"
    if importlib.util.find_spec("verl.plugin") is None:
        return f"version {getattr(verl, '__version__', '?')} loads no plugins; install 0.9.0 or later"
    return None


def _print(lines: list[tuple[str, str]]) -> None:
    for label, text in lines:
        print(f"{label + ':':13}{text}")


def _report() -> int:
    from verl_platforms.report import make_report

    # The report says the same as verl's messages, with the reasons.
    logging.getLogger("verl.plugin.platform.platform_manager").setLevel(logging.ERROR)
    report = make_report()
    missing = report.missing or ([] if report.errors else ["nothing"])
    _print([*report.facts, *(("Missing", text) for text in missing), *(("Error", e) for e in report.errors)])
    return 1 if report.errors else 0


def _check(parser: argparse.ArgumentParser, named: list[str], contract_only: bool) -> int:
    from verl.plugin.platform import PlatformRegistry, get_platform

    from verl_platforms.conformance.report import print_report
    from verl_platforms.contract import violations
    from verl_platforms.detection import declared_vendors

    # Every host has a CPU, so that platform is checked only on request.
    unasked = "" if os.environ.get("VERL_PLATFORM", "").strip().lower() == "cpu" else "cpu"
    names = named or [vendor.name for vendor in declared_vendors() if vendor.name != unasked]
    if not names:
        parser.error("verl did not load this plugin; see VERL_USE_EXTERNAL_PLUGINS")
    for name in names:
        if PlatformRegistry.get(name) is None:
            parser.error(
                f"no platform is called {name}; verl has {', '.join(PlatformRegistry.registered_names())}"
            )
    # torch warns of each absent device, and verl of each absent engine.
    warnings.simplefilter("ignore")
    status, broken = 0, set()
    for name in names:
        platform = PlatformRegistry.get(name)
        if found := violations(platform):
            _print([(name, line) for line in found])
            status = 1
            broken.add(name)
        else:
            _print(
                [(name, f"keeps the contract, {'with' if platform().is_available() else 'without'} a device")]
            )
    for name in [] if contract_only else names:
        platform = PlatformRegistry.get(name)
        # Several platforms see the devices of torch.cuda, and only one of them is the right one.
        if name not in broken and (named or type(get_platform()) is platform) and platform().is_available():
            status |= not print_report(name, platform())
    return status


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m verl_platforms", description=__doc__)
    parser.add_argument(
        "--check",
        nargs="*",
        metavar="PLATFORM",
        help="instead, hold these platforms to verl's contract (default: every declared vendor), "
        "and try collectives, training, a weight transfer and a profile on their devices",
    )
    parser.add_argument("--contract-only", action="store_true", help="with --check, try nothing on a device")
    options = parser.parse_args()
    if options.contract_only and options.check is None:
        parser.error("--contract-only goes with --check")
    if problem := _verl_problem():
        _print([("Platform", "none, as there is no verl to choose one"), ("Missing", f"verl: {problem}")])
        # A machine without verl is not broken, but one with a verl that does not work is.
        return 0 if options.check is None and problem == _NOT_INSTALLED else 1
    return _report() if options.check is None else _check(parser, options.check, options.contract_only)


if __name__ == "__main__":
    sys.exit(main())
