import tempfile

import pytest
from support import loopback_only
from support.verl_host import OLDEST_VERL, Host, Installation


def pytest_generate_tests(metafunc):
    if "host" in metafunc.fixturenames and metafunc.config.getoption("full"):
        metafunc.parametrize("host", ["newest", OLDEST_VERL], indirect=True)


@pytest.fixture(scope="session")
def installation(tmp_path_factory, worker_id):
    base = tmp_path_factory.getbasetemp()
    installation = Installation((base if worker_id == "master" else base.parent) / "verl")
    installation.install()
    return installation


@pytest.fixture(scope="session")
def fork_server(installation):
    with installation.start_server() as server:
        yield server


@pytest.fixture
def host(installation, fork_server, tmp_path, request):
    host = Host(installation, fork_server, tmp_path)
    if getattr(request, "param", None) == OLDEST_VERL:
        host.use_verl(installation.oldest_verl)
    return host


@pytest.fixture
def isolated_host(installation, fork_server, tmp_path):
    """For Ray, torchrun, NIXL and torch's TCP store, which would listen or look up names beyond loopback."""
    if obstacle := loopback_only.obstacle():
        pytest.skip(f"this needs a network namespace with only loopback: {obstacle}")
    host = Host(installation, fork_server, tmp_path)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as short:
        host.allow_ray(short)
        yield host
