"""Wheels that are each sound, and disagree with each other."""

import pytest
from support.sample_store import ROWS, SampleStore
from support.stores import all_stores


@all_stores
def test_two_components_with_different_files_at_one_path(repository):
    repository.add_component("other")
    repository.pack("common/__init__.py", "repr(name)")
    repository.pack("common/same.py", "'1'")
    warning = "warning: demo and other both install common/__init__.py, with different contents"
    assert warning in repository.run("up").stderr
    assert warning in repository.run("verify").stderr

    del repository.config["components"]["other"]
    repository.configure()
    assert repository.run.json("verify", "--json")["warnings"] == []


def conflicts(store):
    store.index()
    store.run.write("build_scripts/plain.sh", "")
    return store.run.json("verify", "--json")["warnings"]


@pytest.mark.parametrize(("row", "count"), [(0, 1), (1, 0), (3, 0)])
def test_verify_reads_every_path_of_wheels_that_install_together(wheelhouse, row, count):
    store = SampleStore(wheelhouse)
    files = {f"shared/{number}.py": "" for number in range(100)}
    store.add("one", "v1", [ROWS[0]], files=files | {"shared/deep/last.py": "1"})
    store.add("two", "v1", [ROWS[row]], files=files | {"shared/deep/last.py": "2"})
    assert ["one and two both install shared/deep/last.py," in each for each in conflicts(store)] == [
        True
    ] * count


def test_wheels_of_one_version_with_different_requirements(wheelhouse):
    def store_with(second_row, metadata):
        for file in wheelhouse.folder.glob(".wheelhouse/store/*/*"):
            file.unlink()
        store = SampleStore(wheelhouse)
        store.add("demo", "v1", [ROWS[0]], metadata="Requires-Dist: a>=1\nRequires-Dist: b\n")
        store.add("demo", "v1", [ROWS[second_row]], metadata=metadata)
        return store

    [warning] = conflicts(store_with(1, "Requires-Dist: a>=1\n"))
    assert "x86_64.whl requires `b` and demo-1.0-cp312-cp312-linux_aarch64.whl does not" in warning
    assert conflicts(store_with(1, "Requires-Dist: b\nRequires-Dist: a >=1\n")) == []
    assert conflicts(store_with(4, "Requires-Dist: a>=1\n")) == []
