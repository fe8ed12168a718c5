"""A recipe as a user follows it: `init`, `add`, `up`, `pip install`, and its usage check."""

import json
import os
import subprocess
import sys

import yaml

from support.program import PYTHON, TOOLS

TORCH = "2.11.0"
# NVIDIA's wheels are the toolkit that every machine can have.
TOOLKIT = {"WHEELHOUSE_CUDA": "wheels"}


def add_recipe(wheelhouse, name, gpus="9.0", **changes):
    wheelhouse("init", "--python", PYTHON, "--cuda", "13.0.2", "--torch", TORCH)
    wheelhouse("add", name, "--gpus", gpus)
    file = wheelhouse.folder / "versions.yaml"
    config = yaml.safe_load(file.read_text())
    config["components"][name] |= changes
    file.write_text(yaml.safe_dump(config))


def python_with(folder, *requirements, python=sys.executable):
    """A user's environment, which owes nothing to the one that built the wheel."""
    uv = [TOOLS / "uv", "--quiet", "--system-certs"]
    subprocess.run([*uv, "venv", "--python", python, folder], check=True)
    subprocess.run([*uv, "pip", "install", "--python", folder, *requirements], check=True)
    return folder / "bin/python"


def pip_install(wheelhouse, python, name):
    """With its dependencies from the package index, which also offers the package itself."""
    site = (wheelhouse.folder / ".wheelhouse/site").as_uri()
    [version] = [one["version"] for one in wheelhouse.json("recipes", "--json") if one["name"] == name]
    pip = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--quiet",
        "--no-compile",
        "--report",
        "-",
    ]
    wanted = ["--extra-index-url", f"{site}/cu130/torch2.11/simple", f"{name}=={version}", f"torch=={TORCH}"]
    installed = json.loads(subprocess.check_output([*pip, *wanted]))["install"]
    assert [item["download_info"]["url"].startswith(site) for item in installed if item["requested"]] == [
        True
    ]


def run_usage_check(wheelhouse, python, name, **variables):
    program = wheelhouse("recipes", "--usage", name).stdout
    result = subprocess.run(
        [python, "-I", "-"],
        input=program,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    print(result.stdout)
