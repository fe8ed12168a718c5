"""A quick build of the wheel, alone and beside the real sgl-deep-ep, which also installs deep_ep."""

import hashlib
import os
import subprocess
from pathlib import Path

import pytest
from support.ep import run_checks
from support.ep_builds import install, site_packages, uv

RANK_PROGRAM = Path(__file__).with_name("on_each_rank.py")
OTHER = "sgl-deep-ep==0.1.2.post1"
MIXED = "both wheelhouse-ep and sgl-deep-ep 0.1.2.post1"
WHERE = "import importlib.util; print(importlib.util.find_spec('deep_ep').origin)"
OURS, THEIRS = "site-packages/wheelhouse_ep/api/deep_ep/__init__.py", "site-packages/deep_ep/__init__.py"


def run(python, *arguments, choice="", status=0, **variables):
    environment = os.environ | {"WHEELHOUSE_EP_AS_DEEP_EP": choice, "PYTHONDONTWRITEBYTECODE": ""} | variables
    result = subprocess.run(
        [python, *arguments], env=environment, capture_output=True, text=True, check=False
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


def files_of_the_other(python):
    files = [path for path in site_packages(python).glob("deep_ep/**/*") if path.is_file()]
    return {path.relative_to(python.parents[1]): hashlib.sha256(path.read_bytes()).digest() for path in files}


@pytest.mark.parametrize(("ranks", "group_size"), [(2, 1), pytest.param(4, 2, marks=pytest.mark.full)])
def test_dispatch_and_combine_through_deep_ep(ep_builds, tmp_path, ranks, group_size):
    run_checks(ep_builds.python(tmp_path, ep_builds.wheel()), ranks, group_size, RANK_PROGRAM)


@pytest.mark.parametrize("order", [1, -1], ids=["ours first", "ours last"])
def test_one_variable_chooses_and_neither_package_is_damaged(ep_builds, tmp_path, order):
    whole = files_of_the_other(ep_builds.python(tmp_path / "alone", OTHER))
    python = ep_builds.python(tmp_path / "both", *[ep_builds.wheel(), OTHER][::order])
    assert len(whole) > 30
    assert files_of_the_other(python) == whole

    for choice, origin in [("", OURS), ("1", OURS), ("0", THEIRS)]:
        result = run(python, "-c", WHERE, choice=choice)
        assert result.stdout.strip().endswith(origin)
        assert (MIXED in result.stderr and "WHEELHOUSE_EP_AS_DEEP_EP=1" in result.stderr) == (choice == "")
    assert "must be 0 or 1, not 'yes'" in run(python, "-c", WHERE, choice="yes", status=1).stderr
    assert MIXED in run(python, "-m", "wheelhouse_ep").stdout

    uv("pip", "uninstall", "--python", python, "wheelhouse-ep" if order == 1 else "sgl-deep-ep")
    result = run(python, "-c", WHERE)
    assert (result.stdout.strip().endswith(THEIRS if order == 1 else OURS), result.stderr) == (True, "")
    if order == -1:
        assert "no other package provides deep_ep" in run(python, "-c", WHERE, choice="0", status=1).stderr


@pytest.mark.full
@pytest.mark.parametrize("order", [1, -1], ids=["ours first", "ours last"])
def test_the_self_test_names_the_other_package_that_pip_installed(ep_builds, tmp_path, order):
    python = ep_builds.python(tmp_path, "pip")
    for requirement in [ep_builds.wheel(), OTHER][::order]:
        run(python, "-m", "pip", "install", "--no-deps", requirement)
    printed = run(python, "-m", "deep_ep.selftest", "--spawn", "2", "--tokens", "8", choice="1").stdout
    assert f"This is wheelhouse-ep, but {MIXED}" in printed
    assert printed.count(": correct;") == 2


def test_a_package_that_an_earlier_wheel_of_ours_damaged_is_named(ep_builds, tmp_path):
    python = ep_builds.python(tmp_path, OTHER, ep_builds.wheel())
    (site_packages(python) / "deep_ep/__init__.py").unlink()
    result = run(python, "-c", WHERE)
    assert result.stdout.strip().endswith(OURS)
    assert "sgl-deep-ep 0.1.2.post1 has lost its deep_ep/__init__.py; reinstall" in result.stderr


@pytest.mark.full
def test_a_folder_on_pythonpath_provides_deep_ep(ep_builds, tmp_path):
    install(ep_builds.torch(), "--target", tmp_path, ep_builds.wheel())
    program = "from deep_ep.utils import EventOverlap; import deep_ep; print(deep_ep.Buffer.num_sms)"
    assert run(ep_builds.torch(), "-c", program, PYTHONPATH=str(tmp_path)).stdout == "20\n"
