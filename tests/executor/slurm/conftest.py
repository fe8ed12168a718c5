import pytest
from support import slurm
from support.builds import Builds


@pytest.fixture(scope="session")
def session_cluster():
    if obstacle := slurm.obstacle():
        pytest.skip(f"there can be no Slurm cluster here: {obstacle}")
    with slurm.running_cluster() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    """Fetching the tools once for each test would take longer than the tests."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def cluster(session_cluster, wheelhouse, shared_cache):
    wheelhouse.environment |= session_cluster.environment | {"WHEELHOUSE_CACHE_DIR": str(shared_cache)}
    yield session_cluster
    session_cluster.cancel_all()


@pytest.fixture
def builds(wheelhouse):
    return Builds(wheelhouse)
