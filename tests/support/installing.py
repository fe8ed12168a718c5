"""Fixtures for running install commands, beside a public index that has newer source releases."""

import io
import subprocess
import tarfile

import pytest

from support.fake_torch import make_fake_torch
from support.installers import isolated_environment
from support.local_environment import LocalEnvironment
from support.program import TOOLS
from support.repository import target
from support.serving import serving_folder
from support.wheels import make_wheel

BACKEND = "raise SystemExit('the source release was chosen')\n"
PYPROJECT = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n"


def make_sdist(folder, name, version):
    folder.mkdir(parents=True, exist_ok=True)
    with tarfile.open(folder / f"{name}-{version}.tar.gz", "w:gz") as archive:
        for file, text in {"backend.py": BACKEND, "pyproject.toml": PYPROJECT}.items():
            entry = tarfile.TarInfo(f"{name}-{version}/{file}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))


@pytest.fixture
def here(wheelhouse):
    return LocalEnvironment(wheelhouse)


@pytest.fixture
def shell(here, tmp_path):
    """Runs a command line where the default index is the public one. Folder listings are its pages."""
    public = tmp_path / "public"
    for name in ("demo", "helper"):
        make_sdist(public / name, name, "1.0")
        make_sdist(public / name, name, "9.0")
    for version in ("2.10.0", "2.11.0", "2.12.0"):
        make_fake_torch(public / "torch", version, local=False)
    make_wheel(public / "leaf", "leaf")
    with serving_folder(public) as url:
        environment = isolated_environment() | {
            "PIP_INDEX_URL": url,
            "UV_DEFAULT_INDEX": url,
            "PIP_NO_CACHE_DIR": "1",
        }
        environment |= {"PATH": f"{TOOLS}:{environment['PATH']}", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}

        def run(line, succeeds=True):
            result = subprocess.run(
                line,
                shell=True,
                cwd=here.folder,
                env=environment,
                capture_output=True,
                text=True,
                check=False,
            )
            assert (result.returncode == 0) == succeeds, result.stdout + result.stderr
            return result.stdout + result.stderr

        yield run


@pytest.fixture
def two_stacks(repository, tmp_path):
    for version in ("2.10.0", "2.11.0"):
        make_fake_torch(tmp_path / "torches", version)
    repository.config |= {
        "release_tags": "stack",
        "torch_index": (tmp_path / "torches").as_uri(),
        "build_matrix": [target(), target(torch="2.10.0")],
    }
    repository.change(requires_torch=True)
    repository.run("up")
    return repository
