"""The README's examples, as they are written."""

import re

import pytest
from support.guide import run_blocks, shell_blocks
from support.program import PROGRAM
from support.recipes import python_with


@pytest.mark.real
def test_causal_conv1d_from_its_recipe_to_its_usage_check(wheelhouse, tmp_path):
    environment = wheelhouse.environment | {"PATH": f"{PROGRAM.parent}:{wheelhouse.environment['PATH']}"}
    output = run_blocks(shell_blocks("README.md")[:2], ["bash"], environment, tmp_path, timeout=7200)
    print(output)
    assert "`import causal_conv1d` works" in output
    assert re.search(r"Downloading http://127\S+/causal_conv1d-1\.7\.0-", output)
    assert re.search("refused the CPU's tensors|the kernel's result is right", output)
    assert "enforce_arch_list dropped sm_75, sm_80" in output

    [wheel] = tmp_path.glob("my-wheels/.wheelhouse/store/*/*.whl")
    [report] = wheelhouse.json("audit", "--json", wheel, "--against", tmp_path / "my-wheels/venv/bin/python")
    assert report["gpu_archs"] == ["9.0"]
    older = python_with(tmp_path / "older", "--no-deps", "torch==2.5.1")
    assert "needs `c10::" in wheelhouse("audit", wheel, "--against", older, status=1).stdout
