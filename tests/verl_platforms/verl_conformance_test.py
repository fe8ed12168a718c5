"""`python -m verl_platforms --check` with devices. Each rank is a new process, so these take a while."""

import re

import pytest
from support.program import ROOT
from support.verl_host import command

pytestmark = pytest.mark.full

GUIDE = (ROOT / "docs/verl-platforms/vendors.md").read_text()
CHECKS = ("collectives", "training step", "weight transfer", "profile")


def results(lines):
    return dict(line.split(": ", 1) for line in lines if line.startswith(CHECKS))


def test_the_cpu_passes_with_the_report_in_the_guide(isolated_host):
    status, lines = isolated_host.run(command, "--check", "cpu").value
    assert (status, lines[0], lines[2], lines[-1]) == (
        0,
        "cpu: keeps the contract, with a device",
        "```text",
        "```",
    )
    example = [
        " ".join(line.split()) for line in GUIDE.split("checks of cpu")[1].split("\n\n")[0].splitlines()
    ]
    assert [line.split(":")[0] for line in lines[4:-1]] == [line.split(":")[0] for line in example[1:-1]]
    found, shown = (re.sub(r"\de-\d+", "", str(results(each))) for each in (lines, example))
    assert found == shown


def test_a_stand_in_passes_all_but_the_profile_as_it_has_no_kernels(isolated_host):
    variables = isolated_host.stand_in("intel", 2)
    status, lines = isolated_host.run(command, "--check", VERL_PLATFORM="intel", **variables).value
    found = results(lines)
    assert [text.split(":")[0] for text in found.values()] == ["passed", "passed", "passed", "FAILED"]
    assert found["profile"].endswith("the trace has the host's operators, but no kernel of the device")
    assert (status, "devices: 2 x stand-in xpu, with xccl" in lines) == (1, True)


FAULTS = """
import os, time
import stand_in, torch

gather, step = torch.distributed.all_gather_into_tensor, torch.optim.SGD.step
checks = open("/proc/self/cmdline").read()

def gather_backwards(output, *arguments, **options):
    gather(output, *arguments, **options)
    output.copy_(output.flip(0))

def step_twice(optimizer):
    step(optimizer)
    step(optimizer)

def abort_on_rank_1(*_):
    time.sleep(600) if os.environ["RANK"] == "0" else os.abort()

if "collectives" in checks:
    torch.distributed.all_gather_into_tensor = gather_backwards
torch.optim.SGD.step = step_twice
if "training_step" not in checks and "weight_transfer" in checks:
    torch.mlu.synchronize = abort_on_rank_1
"""


def test_wrong_results_and_a_crash_are_each_laid_to_their_check(isolated_host):
    host = isolated_host
    host.module("faults", FAULTS)
    variables = host.stand_in("cambricon", 2) | {"VERL_USE_EXTERNAL_MODULES": "faults"}
    status, lines = host.run(command, "--check", "cambricon", **variables).value
    found = results(lines)
    assert (status, list(found)) == (1, list(CHECKS))
    assert (
        "all_gather_into_tensor gave torch.float32 [15.0, 14.0, 13.0, 12.0], and not" in found["collectives"]
    )
    assert found["training step"].endswith("differs from the CPU's by 1.0e+00 of its size")
    assert found["weight transfer"] == "FAILED: rank 1: it ended with SIGABRT"


def test_ranks_that_hang_are_ended(isolated_host):
    host = isolated_host
    host.module("hanging", "import os, time; time.sleep(600 * ('RANK' in os.environ))")
    variables = {"VERL_USE_EXTERNAL_MODULES": "hanging", "VERL_PLATFORMS_CHECK_SECONDS": "0.5"}
    status, lines = host.run(command, "--check", "cpu", **variables).value
    expected = "FAILED: rank 0: no answer in 0.5 s; see VERL_PLATFORMS_CHECK_SECONDS"
    assert (status, results(lines)) == (1, dict.fromkeys(CHECKS, expected))
