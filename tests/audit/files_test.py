"""Members that are not what their names say, or that nobody meant to ship."""

import subprocess

import pytest
from support.binaries import LFS_POINTER, compile_library


def test_a_git_lfs_pointer(audit, tmp_path):
    assert (
        "demo/weights.bin is a Git LFS pointer"
        in (audit({"demo/weights.bin": LFS_POINTER}, error="placeholder")["text"])
    )
    source = 'const char* table = R"({})";'
    compiled = {"libdemo.so": compile_library(tmp_path, source.format(LFS_POINTER))}
    assert "compiled into it" in audit(compiled, error="placeholder")["text"]
    template = LFS_POINTER.replace("0" * 64, "%s")
    audit({"libdemo.so": compile_library(tmp_path, source.format(template)), "demo/a.py": f"'{LFS_POINTER}'"})


def test_a_library_that_is_none(audit, tmp_path):
    real = compile_library(tmp_path, "int x;", name="libreal.so.1")
    user = compile_library(tmp_path, "extern int x; int f() { return x; }", "-l:libreal.so.1")
    link = {"demo/libreal.so.1": "libreal.so.1.2"}
    assert "symbolic links" in audit(link | {"demo/libdemo.so": user}, error="placeholder")["text"]
    audit(link, warning="placeholder")
    assert "is empty" in audit({"demo/_C.abi3.so": ""}, error="placeholder")["text"]
    audit({"demo/libreal.so": "INPUT(libreal.so.1)\n", "demo/libreal.so.1": real, "demo/a.so.txt": "x"})


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"__editable__.demo-1.0.pth": "/home/ci/demo\n"}, {"error": "placeholder"}),
        ({"demo/" + "x" * 256: ""}, {"error": "unsafe-path"}),
        ({"demo.pth": "import os\n/home/ci/demo\n"}, {"warning": "build-path"}),
        ({"demo-1.0.data/scripts/run": "#!/home/ci/venv/bin/python\n"}, {"warning": "build-path"}),
        ({"demo-1.0.data/scripts/run": "#!python\n", "demo-1.0.data/scripts/go": "#!/bin/sh\n"}, {}),
        ({"demo.py": "", "tests/__init__.py": ""}, {"warning": "stray-files"}),
        ({"demo/tests/__init__.py": ""}, {}),
        ({}, {"warning": "empty-wheel"}),
        ({}, {"metadata": "Requires-Dist: other\n"}),
    ],
)
def test_the_layout(audit, files, problem):
    audit(files, **problem)


def test_a_program_that_lost_its_mode(audit, tmp_path):
    subprocess.run(["gcc", "-xc", "-", "-o", tmp_path / "tool"], input=b"int main() {}", check=True)
    program = (tmp_path / "tool").read_bytes()
    audit({"demo/bin/tool": program}, warning="not-executable")
    audit({"demo-1.0.data/scripts/tool": program})
