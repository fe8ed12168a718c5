"""The README's commands as they are written, with the output that it shows.

tests/install/ways_test.py runs its installation and the tutorial, and tests/jobs/example_test.py `./dev run`.
"""

import pytest
from support.manual import agrees, run_steps, steps_of
from support.program import PROGRAM
from support.recipes import python_with, run_usage_check

_, ONE_PACKAGE, START, SHOW, PLAN, UP, SERVE = steps_of("README.md")


def on_path(wheelhouse):
    return wheelhouse.environment | {"PATH": f"{PROGRAM.parent}:{wheelhouse.environment['PATH']}"}


def test_output_that_differs_from_the_page_is_noticed():
    shown = "...\nbuilt in 3s for py3.11\n...\ndone\n"
    assert agrees(shown, "one\ntwo\nbuilt in 1m02s for py3.12\ndone\n")
    assert not agrees(shown, "built in 3s for py3.11\ndone\nmore\n")
    assert not agrees(shown, "failed in 3s for py3.11\ndone\n")


def test_the_file_and_its_plan(wheelhouse, tmp_path):
    run_steps([START, SHOW, PLAN], ["bash"], on_path(wheelhouse), tmp_path)


@pytest.mark.real
def test_causal_conv1d_for_one_environment_and_for_a_team(wheelhouse, tmp_path):
    steps = [ONE_PACKAGE, START, SHOW, PLAN, UP, SERVE]
    output = run_steps(steps, ["bash"], on_path(wheelhouse), tmp_path, timeout=7200)
    assert "Downloading http://127.0.0.1" in output
    assert "enforce_arch_list dropped sm_75, sm_80" in output
    python = tmp_path / "venv/bin/python"
    run_usage_check(wheelhouse, python, "causal-conv1d")

    [wheel] = tmp_path.glob("my-wheels/.wheelhouse/store/*/*.whl")
    [report] = wheelhouse.json("audit", "--json", wheel, "--against", python)
    assert report["gpu_archs"] == ["9.0"]
    older = python_with(tmp_path / "older", "--no-deps", "torch==2.5.1", wheel)
    assert "needs `c10::" in wheelhouse("audit", wheel, "--against", older, status=1).stdout
    assert "needs `c10::" in wheelhouse("doctor", "causal-conv1d", "--python", older, status=1).stdout
