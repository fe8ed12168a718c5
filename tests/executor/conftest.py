import pytest
from support.actions import Actions
from support.program import PROGRAM
from support.repository import Upstream

# Stands in for ./dev, so that no test compiles the program again.
DEV = f"""\
#!/bin/sh -e
test "$1" = bundle
mkdir -p wheelhouse/bin
ln -s "{PROGRAM}" wheelhouse/bin/wheelhouse
tar --create --file "$2" wheelhouse
"""


@pytest.fixture
def actions(repository, github):
    """GitHub Actions for `repository`, which does not hold wheelhouse's source. Nothing is committed yet."""
    source = Upstream(repository.folder.parent / "program")
    (source.folder / "dev").write_text(DEV)
    (source.folder / "dev").chmod(0o755)
    source.commit("first", tag="v1")
    service = Actions(repository.run, github)
    repository.run.write(".gitignore", ".wheelhouse/\n")
    repository.configure(github={"program": {"url": source.folder.as_uri(), "ref": "v1"}})
    repository.run("workflows")
    return service
