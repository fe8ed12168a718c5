import os

import pytest
from support.conda import DOWNLOADS
from support.github import GitHub, clock
from support.preload import compile_library
from support.program import Program
from support.repository import Repository
from support.s3 import Bucket, Minio
from support.stores import GitHubRepository, S3Repository


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the tests that are too long for CI")
    parser.addoption("--real", action="store_true", help="also build against real torch")


def pytest_collection_modifyitems(config, items):
    reasons = {"full": "too long for CI", "real": "downloads torch and compiles for minutes"}
    for item in items:
        for marker, reason in reasons.items():
            if item.get_closest_marker(marker) and not config.getoption(marker):
                item.add_marker(pytest.mark.skip(reason=f"{reason}; run ./dev test --{marker}"))


@pytest.fixture
def wheelhouse(tmp_path):
    """The program, run in an empty folder with a cache of its own."""
    folder = tmp_path / "repository"
    folder.mkdir()
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("GITHUB_", "GH_", "AWS_"))
    }
    environment["WHEELHOUSE_CACHE_DIR"] = str(tmp_path / "cache")
    # So that no mistake in a test can lead to AWS.
    environment["AWS_ENDPOINT_URL"] = "http://127.0.0.1:1"
    environment["RATTLER_CACHE_DIR"] = str(DOWNLOADS)
    return Program(folder, environment)


@pytest.fixture
def store_kind():
    return "folder"


@pytest.fixture
def repository(wheelhouse, store_kind, request):
    """A repository with one component, `demo`, which follows the branch `main`."""
    if store_kind == "github":
        return GitHubRepository(wheelhouse, request.getfixturevalue("github"))
    if store_kind == "s3":
        return S3Repository(wheelhouse, request.getfixturevalue("bucket"))
    return Repository(wheelhouse)


@pytest.fixture(scope="session")
def sleep_skipper(tmp_path_factory):
    return compile_library(clock.SOURCE, tmp_path_factory.mktemp("clock"))


@pytest.fixture
def github(wheelhouse, sleep_skipper, tmp_path):
    """A stand-in for an empty GitHub repository. The program has its address, token and clock."""
    with GitHub() as stand_in:
        stand_in.clock = clock.SkippingClock(sleep_skipper, tmp_path / "skipped-time")
        wheelhouse.environment.update(stand_in.environment | stand_in.clock.environment)
        yield stand_in


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    if obstacle := Minio.obstacle():
        pytest.skip(obstacle)
    with Minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture
def bucket(wheelhouse, minio, tmp_path):
    """An empty, private bucket of a real S3 server. The program has its address and keys."""
    with Bucket(minio) as new:
        wheelhouse.environment |= new.environment(tmp_path)
        yield new
