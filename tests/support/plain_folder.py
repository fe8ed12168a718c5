"""Fixtures for indexing a plain folder of wheels."""

import pytest


@pytest.fixture
def wheels(wheelhouse):
    folder = wheelhouse.folder / "wheels"
    folder.mkdir()
    return folder


@pytest.fixture
def site(wheelhouse):
    return wheelhouse.folder / "site"


@pytest.fixture
def index(wheelhouse, wheels):
    """Indexes `wheels` into `site`."""
    return lambda **options: wheelhouse("index", "--store", "wheels", "--out", "site", **options)
