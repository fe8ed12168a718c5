import pytest
from support.extensions import Extension
from support.gpu_targets import Kernels


@pytest.fixture
def extension(wheelhouse):
    return Extension(wheelhouse)


@pytest.fixture
def kernels(wheelhouse):
    return Kernels(wheelhouse)
