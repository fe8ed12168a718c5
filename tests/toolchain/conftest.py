import pytest
from support.builds import Builds


@pytest.fixture
def builds(wheelhouse):
    return Builds(wheelhouse)
