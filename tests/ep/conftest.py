import pytest
from support.ep import install_ep
from support.ep_builds import Builds


@pytest.fixture(scope="session")
def ep_python(tmp_path_factory):
    return install_ep(tmp_path_factory.mktemp("ep"))


@pytest.fixture(scope="session")
def ep_builds(tmp_path_factory, worker_id):
    base = tmp_path_factory.getbasetemp()
    return Builds((base if worker_id == "master" else base.parent) / "ep-builds")
