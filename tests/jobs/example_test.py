"""`./dev run`, on a copy of what it builds."""

import os
import shutil
import subprocess
import sys

from support.compiled_kernels import check_ep_wheel
from support.program import PROGRAM, PYTHON, ROOT, TOOLS


def test_dev_run_builds_installs_and_uses_the_example_without_an_installed_toolkit(wheelhouse, tmp_path):
    for folder in ("build_scripts", "components", "examples", "kernels"):
        shutil.copytree(ROOT / folder, wheelhouse.folder / folder)
    # One Python is enough, whatever others this machine has.
    versions = (ROOT / "versions.yaml").read_text()
    for line in ["    imports: [cuda_example]", "    sources: [kernels]"]:
        versions = versions.replace(line, f'    python_versions: ["{PYTHON}"]\n{line}')
    # Asking a remote for anything would now fail, and name it.
    wheelhouse.write("versions.yaml", versions.replace("https://github.com", "file:///absent-remote"))
    environment = wheelhouse.environment | {
        "PATH": f"{TOOLS}:{os.defpath}",
        "WHEELHOUSE_CUDA": "wheels",
        "WHEELHOUSE_PROGRAM": str(PROGRAM),
    }
    command = [sys.executable, ROOT / "tools/run.py"]
    result = subprocess.run(command, cwd=wheelhouse.folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "absent-remote" not in result.stderr
    assert "cuda-example was compiled with CUDA 13.0:" in result.stdout
    assert result.stdout.count("the combined result is correct") == 2
    assert "78498 primes below 1000000" in result.stdout
    assert (
        f"pip install --index-url {wheelhouse.folder.as_uri()}/.wheelhouse/site/simple/ cuda-example"
        in result.stdout
    )
    [wheel] = wheelhouse.folder.glob(".wheelhouse/store/*/wheelhouse_ep-*.whl")
    check_ep_wheel(wheel, tmp_path)
