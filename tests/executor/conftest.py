import hashlib
import subprocess

import pytest
from support.actions import Actions
from support.actions.service import PROGRAM_ON_RUNNER
from support.repository import Upstream

# Stands in for ./dev, so that no test compiles the program again.
DEV = """\
#!/bin/sh -e
test "$1" = bundle
install -D program wheelhouse/bin/wheelhouse
tar --create --auto-compress --file "$2" wheelhouse
"""


@pytest.fixture
def program_source(tmp_path):
    source = Upstream(tmp_path / "program")
    (source.folder / "dev").write_text(DEV)
    (source.folder / "dev").chmod(0o755)
    (source.folder / "program").write_text(PROGRAM_ON_RUNNER)
    source.commit("first", tag="v1")
    return source


@pytest.fixture
def program_release(program_source, github):
    """The address of a repository that has wheelhouse's release v1."""
    name = "wheelhouse-x86_64.tar.gz"
    subprocess.run(["./dev", "bundle", name], cwd=program_source.folder, check=True)
    archive = (program_source.folder / name).read_bytes()
    release = github.add_release("v1")
    github.add_asset(release, name, archive)
    github.add_asset(release, "SHA256SUMS", f"{hashlib.sha256(archive).hexdigest()}  {name}\n".encode())
    return f"{github.urls['web']}/{github.repository}.git"


@pytest.fixture
def actions(repository, github, program_source):
    """GitHub Actions for `repository`, which does not hold wheelhouse's source. Nothing is committed yet."""
    service = Actions(repository.run, github)
    service.make_image()
    repository.counter.write_text("")
    repository.run.write(".gitignore", ".wheelhouse/\n")
    repository.configure(github={"program": {"url": program_source.folder.as_uri(), "ref": "v1"}})
    repository.run("workflows")
    return service


@pytest.fixture
def runner_setup(repository):
    """Has a script run before each job of a row."""

    def use(script):
        repository.run.write("setup.sh", script)
        repository.config["github"]["runner_setup"] = "setup.sh"
        repository.configure()

    return use
