"""A kill, a full disk or a corrupt download while a toolchain is installed."""

import re
import shutil
import socket
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest
from support.conda import bare_machine, conda_mirror
from support.fake_torch import make_fake_torch
from support.program import PROGRAM, ROOT
from support.repository import target
from support.serving import serving_with
from support.volume import mounted_volume

COMPILE = "echo >a.c && cc -c a.c -o a.o"
# For each kind: what the row is given, what its builder runs, and the words of the error.
CONDA_KINDS = {
    "python": ({"python": "3.10"}, {}, "python -V", "cannot install python 3.10.*"),
    "compiler": ({}, {"manylinux": "2_28"}, "cc --version", "cannot install gxx_impl_"),
    "toolkit": (
        {"cuda": "12.4.1"},
        {"requires_cuda": True},
        "nvcc --version",
        "cannot install cuda-version=12.4",
    ),
    "ccache": ({}, {}, COMPILE, "ccache could not be installed: cannot install ccache"),
}


def kinds(*in_ci):
    return [kind if kind in in_ci else pytest.param(kind, marks=pytest.mark.full) for kind in CONDA_KINDS]


def prepare(builds, tmp_path, kind):
    """Installs all that comes before that kind, and returns the environment for the run that installs it."""
    row, fields, script, _ = CONDA_KINDS[kind]
    builds.run.environment.pop("RATTLER_CACHE_DIR")
    if kind == "compiler":
        builds.configure(build_matrix=[target(python="3.10")])
        builds.build(env=bare_machine(tmp_path / "first") | {"PATH": f"{tmp_path}/first/bin:/usr/bin"})
        row = {"python": "3.10"}
    builds.configure(build_matrix=[target(**row)])
    builds.builder(script, **fields)
    return bare_machine(tmp_path / "machine") | {"PATH": f"{tmp_path}/machine/bin:/usr/bin"}


def fails_clearly(builds, kind, **options):
    # Without ccache a build goes on.
    error = builds.build(status=int(kind != "ccache"), **options).stderr
    assert CONDA_KINDS[kind][3] in error
    assert "Traceback" not in error
    return error


def succeeds(builds, **options):
    assert "could not be installed" not in builds.build(**options).stderr


@pytest.mark.parametrize("kind", kinds("python"))
def test_a_corrupt_conda_package_and_then_a_kill(builds, tmp_path, kind):
    environment = prepare(builds, tmp_path, kind)
    with conda_mirror() as mirror:
        environment["CONDA_CHANNEL_ALIAS"] = mirror.url
        mirror.fault = "corrupt"
        print(fails_clearly(builds, kind, env=environment))
        mirror.fault = "stall"
        with builds.run.start("build", "--force", env=environment) as process:
            assert mirror.has_stalled.wait(120)
            process.kill()
        mirror.fault = None
        succeeds(builds, env=environment)
    if kind != "ccache":
        assert "[100%] of " in builds.log("demo-*[0-9].log")


@pytest.mark.parametrize("kind", kinds())
def test_a_full_disk_under_a_conda_package(builds, tmp_path, kind):
    with mounted_volume(tmp_path / "cache") as volume:
        volume.remount("size=3g")
        builds.build = partial(builds.build, preexec_fn=volume.enter)
        builds.build()
        environment = prepare(builds, tmp_path, kind)
        if kind == "ccache":
            builds.builder(":")
            builds.build(env=environment)
            builds.builder(COMPILE)
        # First with no room for the client or the channel's list, then with none for the packages.
        with volume.nearly_full(2000):
            assert (
                "No space left on device"
                in builds.build(env=environment, status=int(kind != "ccache")).stderr
            )
        volume.remount("size=3g")
        builds.build(env=environment)
        conda = volume.seen_from_here(tmp_path / "cache/conda")
        [seal] = conda.glob({"compiler": "gcc", "toolkit": "cuda"}.get(kind, kind) + "*.seal")
        for unwanted in (seal, seal.with_suffix(""), conda / "downloads/pkgs"):
            remove(unwanted)
        with volume.nearly_full(2000):
            assert "No space left on device" in fails_clearly(builds, kind, env=environment)
        volume.remount("size=3g")
        succeeds(builds, env=environment)


@pytest.mark.full
def test_a_full_disk_while_uv_itself_is_installed(builds, tmp_path, monkeypatch):
    # A copy has no uv beside it.
    monkeypatch.setattr("support.program.PROGRAM", shutil.copy(PROGRAM, tmp_path))
    with mounted_volume(tmp_path / "cache") as volume:
        options = {"env": {"PATH": "/usr/bin"}, "preexec_fn": volume.enter}
        with volume.nearly_full(2000):
            error = builds.build(status=1, **options).stderr
        assert "cannot install uv" in error
        assert "No space left on device" in error
        assert "Traceback" not in error
        builds.build(**options)


def test_a_mirror_that_never_answers_is_given_up(tmp_path):
    script = (ROOT / "orchestrator/host/conda_client.py").read_text()
    script = re.sub(r"(?m)^PATIENCE_SECONDS = .*", "PATIENCE_SECONDS = 1", script)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        variables = {
            "CONDA_CHANNEL_ALIAS": f"http://127.0.0.1:{silent.getsockname()[1]}",
            "HOME": str(tmp_path),
        }
        command = [sys.executable, "-c", script, tmp_path / "prefix", tmp_path / "downloads", "ccache"]
        result = subprocess.run(
            command, env=variables, capture_output=True, text=True, timeout=60, check=False
        )
    assert (result.returncode, result.stderr) == (1, "nothing has arrived for 1 seconds\n")


def remove(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink()


def test_the_three_faults_while_uv_installs_torch(builds, tmp_path):
    """CUDA 13 and the conda client are installed by uv too, into folders that are kept in the same way."""
    make_fake_torch(tmp_path / "wheels", metadata="\n" + "padding " * 2_000_000)
    builds.run("index", "--store", tmp_path / "wheels", "--out", tmp_path / "site", cwd=tmp_path)
    shutil.rmtree(tmp_path / "cache")
    faults, has_stalled, is_over = [], threading.Event(), threading.Event()

    class Handler(SimpleHTTPRequestHandler):
        def copyfile(self, source, destination):
            body = source.read()
            if self.path.endswith(".whl") and faults == ["stall"]:
                has_stalled.set()
                is_over.wait()
            is_corrupt = self.path.endswith(".whl") and faults == ["corrupt"]
            destination.write(body[:500] + bytes(100) + body[600:] if is_corrupt else body)

    with (
        serving_with(partial(Handler, directory=tmp_path / "site")) as url,
        mounted_volume(tmp_path / "cache") as volume,
    ):
        options = {"preexec_fn": volume.enter}
        builds.configure(torch_index=url + "/simple")
        builds.builder("python -c 'import torch'", requires_torch=True)
        faults[:] = ["corrupt"]
        assert "cannot install torch==2.11.0" in builds.build(status=1, **options).stderr
        faults[:] = ["stall"]
        with builds.run.start("build", **options) as process:
            assert has_stalled.wait(60)
            process.kill()
        is_over.set()
        faults.clear()
        with volume.nearly_full(2000):
            assert "No space left on device" in builds.build(status=1, **options).stderr
        builds.build(**options)
