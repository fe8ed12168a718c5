import pytest


@pytest.fixture
def store_kind():
    return "s3"
