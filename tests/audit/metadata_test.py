"""Metadata that an installer refuses or is misled by."""

import sys

import pytest
from support.binaries import LINUX
from support.fake_torch import make_fake_torch
from support.installers import install
from support.repository import ARCH, OTHER_ARCH
from support.wheels import make_wheel

INFO = "demo-1.0.dist-info"
HEAD = "Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n"
MODULE = {"demo.py": ""}


@pytest.mark.parametrize(
    ("files", "metadata", "words", "refusal"),
    [
        ({}, "Requires-Dist: numpy>=1.20.*\n", "'.*' goes only with == and !=", "invalid metadata"),
        ({f"{INFO}/METADATA": HEAD.encode() + b"Author: J\xf6rg\n"}, "", "line 4 of METADATA", "utf-8"),
        ({f"{INFO}/entry_points.txt": "[console_scripts]\nrun = demo\n"}, "", "`run = demo`", "entry point"),
    ],
)
def test_what_real_pip_refuses_is_an_error(audit, tmp_path, files, metadata, words, refusal):
    wheel = make_wheel(tmp_path, files=MODULE | files, metadata=metadata)
    assert words in audit(wheel, error="invalid-metadata")["text"]
    assert refusal in install("pip", tmp_path.as_uri(), tmp_path / "target", wheel, succeeds=False).stderr


def test_an_invalid_requirement_is_not_published(repository, tmp_path):
    wheel = make_wheel(tmp_path, metadata="Requires-Dist: numpy>=1.20.*\n")
    repository.run.write("build_scripts/plain.sh", f"cp {wheel} dist/\n")
    assert "`Requires-Dist: numpy>=1.20.*`" in repository.run("up", status=1).stderr
    assert repository.wheels() == []


@pytest.mark.parametrize(
    ("metadata", "code", "words"),
    [
        ("Requires-Python: >=3.6.*\n", "invalid-metadata", "which pip ignores"),
        ("Version: 2.0\n", "invalid-metadata", "Version more than once"),
        ("Provides-Extra: a b\n", "invalid-metadata", "the extra 'a b'"),
        ("Summary: two\nlines of it\nRequires-Dist: numpy\n", "invalid-metadata", "end at line 5"),
        ("Requires-Dist: x @ https://example.invalid/x.zip\n", "url-requirement", "uv follows no URL"),
    ],
)
def test_what_misleads_is_a_warning(audit, metadata, code, words):
    assert words in audit(MODULE, metadata=metadata, warning=code)["text"]


def test_a_requirement_that_nobody_can_meet(audit):
    audit(MODULE, metadata="Requires-Dist: x @ file:///home/ci/x.whl\n", error="url-requirement")
    tag = LINUX.replace("py3-none", "cp311-cp311")
    audit(MODULE, tag=tag, metadata="Requires-Python: >=3.12\n", error="wrong-requirement")
    for allowed in (">=3.11.4", "==3.11.4", "<=3.11"):
        audit(MODULE, tag=tag, metadata=f"Requires-Python: {allowed}\n")


def test_requirements_against_the_rows_own_stack(repository, tmp_path):
    make_fake_torch(tmp_path / "torch")
    repository.configure(torch_index=(tmp_path / "torch").as_uri())
    repository.change(requires_torch=True, imports=[], wheel_packages=["demo", "kernels"])
    repository.run.write("build_scripts/plain.sh", f"cp {tmp_path}/made/*.whl dist/\n")
    make_wheel(tmp_path / "made", "kernels", "1.1")

    def build(requirements, status):
        make_wheel(tmp_path / "made", metadata="".join(f"Requires-Dist: {line}\n" for line in requirements))
        return repository.run("build", "--force", status=status).stderr

    wrong = ["torch<2.9", f"torch==2.8.0; platform_machine == '{ARCH}' and python_version >= '3.9'"]
    right = [
        "torch (>=2.4, <3)",
        "torch==2.11.0+cu130",
        "torch<2; extra == 'old'",
        f"torch<2; platform_machine == '{OTHER_ARCH}' or python_version < '3.{sys.version_info.minor}'",
    ]
    errors = build(wrong + right, 1)
    assert [line for line in wrong + right if f"`{line}`, and its row has torch 2.11.0" in errors] == wrong
    assert "`kernels==1.0`, and its row made version 1.1" in build([*right, "kernels==1.0"], 0)
