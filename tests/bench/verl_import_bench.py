"""What verl-platforms adds to importing verl, on a host that has none of its vendors' hardware."""

import json
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from support.verl_host import ENVIRONMENT, Installation

from bench.measure import Target

ROUNDS = 7
# Whole imports vary by more than the target, so the plugin's part is timed within each of them: its loading,
# the adapters that follow verl's modules, its import hook, and its detection of the hardware.
PROGRAM = """
import importlib, importlib.metadata, json, sys, time

ours = 0.0
depth = 0

def timed(function):
    def call(*args, **kwargs):
        global ours, depth
        start, depth = time.process_time(), depth + 1
        try:
            return function(*args, **kwargs)
        finally:
            depth -= 1
            ours += (time.process_time() - start) * (depth == 0)
    return call

def load(entry_point, real=importlib.metadata.EntryPoint.load):
    if entry_point.name != "verl_platforms":
        return real(entry_point)
    timed(real)(entry_point)
    hook, base = sys.modules["verl_platforms.after_import"], sys.modules["verl_platforms.base"]
    hook._notify, hook._Finder.find_spec = timed(hook._notify), timed(hook._Finder.find_spec)
    base.detect = timed(base.detect)

importlib.metadata.EntryPoint.load = load
start = time.process_time()
importlib.import_module(sys.argv[1])
print(json.dumps([time.process_time() - start, ours]))
"""


def measure(installation: Installation, module: str) -> float:
    """The median percentage. The first round only writes bytecode."""
    command = [installation.python, "-c", PROGRAM, module]
    outputs = [
        subprocess.run(command, env=ENVIRONMENT, capture_output=True, check=True).stdout
        for _ in range(ROUNDS + 1)
    ]
    rounds = [json.loads(output) for output in outputs[1:]]
    whole, ours = (statistics.median(each) for each in zip(*rounds, strict=True))
    if not ours:
        raise RuntimeError("verl did not load the plugin")
    print(f"import {module}: {whole:.2f} s of CPU time, of which the plugin takes {ours * 1000:.0f} ms")
    return statistics.median(100 * ours / (whole - ours) for whole, ours in rounds)


def run(scratch: Path) -> Iterator[Target]:
    installation = Installation(scratch / "verl")
    installation.install()
    for module in ("verl", "verl.workers.engine_workers"):
        yield Target(f"import {module}: percent added by the plugin", measure(installation, module), 2)
