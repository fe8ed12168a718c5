"""deep_ep's CUDA back end from Python, with real torch and libfabric, and its kernels on the emulator."""

import subprocess
from pathlib import Path

import pytest
from support.ep import run_checks
from support.program import ROOT

pytestmark = pytest.mark.real

RANK_PROGRAM = Path(__file__).parent / "emulated/on_emulated_gpu.py"


def test_the_frameworks_call_patterns_with_streams_events_and_graphs(ep_builds):
    run_checks(ep_builds.torch(), 4, 2, RANK_PROGRAM, ep_builds.emulated_packages())


def test_the_one_gpu_runs_torch_baseline_checks_its_result_and_prints_two_times(ep_builds):
    command = [
        ep_builds.torch(),
        ROOT / "tests/cuda/one_gpu/torch_routing.py",
        "cpu",
        "4",
        "16",
        "64",
        "8",
        "3",
    ]
    assert [float(seconds) > 0 for seconds in subprocess.check_output(command).split()] == [True, True]
