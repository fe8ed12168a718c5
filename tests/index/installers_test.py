"""Real pip and uv against a site, however it is served."""

import os
import subprocess
from contextlib import contextmanager, nullcontext

import pytest
from support.installers import INSTALLERS, install, isolated_environment
from support.program import TOOLS
from support.repository import sha256
from support.serving import serving, serving_folder
from support.wheels import make_wheel


@contextmanager
def static_server(site):
    """Serves the site's parent, so the site is under a sub-path."""
    with serving_folder(site.parent) as url:
        yield f"{url}/{site.name}/"


@pytest.fixture(params=["serve", "static", "file"])
def host(request, wheelhouse, site):
    return {
        "serve": lambda: serving(wheelhouse, site),
        "static": lambda: static_server(site),
        "file": lambda: nullcontext(site.as_uri() + "/"),
    }[request.param]


@pytest.mark.parametrize("installer", INSTALLERS)
def test_installs_the_best_wheel_that_fits_and_its_dependency(installer, host, index, wheels, tmp_path):
    make_wheel(wheels, "Demo.Pkg", "1.0+cu130", files={"demo.py": "first"})
    needs = "Requires-Dist: helper\n"
    make_wheel(wheels, "Demo.Pkg", "1.0+cu130", files={"demo.py": "rebuilt"}, metadata=needs, build="1")
    make_wheel(wheels, "Demo.Pkg", "2.0", files={"demo.py": "future"}, metadata="Requires-Python: >=4,<5\n")
    make_wheel(wheels / "deeper", "helper", "1!2.0")
    index()
    with host() as url:
        install(installer, url + "simple/", tmp_path / "target", "demo_pkg")
    assert (tmp_path / "target/demo.py").read_text() == "rebuilt"
    assert (tmp_path / "target/helper").is_dir()


@pytest.mark.parametrize("installer", INSTALLERS)
@pytest.mark.parametrize("host", ["serve", "static"], indirect=True)
def test_a_wheel_with_other_bytes_is_refused(installer, host, index, wheels, site, tmp_path):
    make_wheel(wheels)
    index()
    make_wheel(next(site.glob("files/*")), files={"other.py": ""})
    with host() as url:
        result = install(installer, url + "simple/", tmp_path / "target", "demo", succeeds=False)
    assert "hash" in result.stderr.lower()


@pytest.mark.parametrize("host", ["serve", "static"], indirect=True)
def test_uv_can_exclude_by_upload_time(host, index, wheels, tmp_path):
    os.utime(make_wheel(wheels, version="1.0"), (0, 1_600_000_000))
    os.utime(make_wheel(wheels, version="2.0"), (0, 1_700_000_000))
    index()
    with host() as url:
        install("uv", url + "simple/", tmp_path / "target", "--exclude-newer", "2022-01-01", "demo")
    assert (tmp_path / "target/demo-1.0.dist-info").is_dir()


def test_a_lock_file_still_syncs_after_the_source_is_overwritten(wheelhouse, index, wheels, site):
    def uv(*arguments):
        subprocess.run([TOOLS / "uv", *arguments], cwd=project, env=isolated_environment(), check=True)

    locked = sha256(make_wheel(wheels, files={"demo.py": "old"}))
    index()
    with serving(wheelhouse, site) as url:
        project = wheelhouse.write(
            "project/pyproject.toml",
            '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.10"\ndependencies = ["demo"]\n'
            f'[[tool.uv.index]]\nurl = "{url}simple/"\ndefault = true\n',
        ).parent
        uv("lock")
        make_wheel(wheels, files={"demo.py": "new"})
        index()
        uv("sync", "--frozen")
    assert f"sha256:{locked}" in (project / "uv.lock").read_text()
    assert next(project.glob(".venv/lib/*/site-packages/demo.py")).read_text() == "old"
