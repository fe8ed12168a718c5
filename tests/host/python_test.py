"""Which Python a row gets."""

import shutil
import sys
from pathlib import Path

from support.program import PYTHON


def test_a_broken_shim_does_not_hide_the_python_that_pyenv_keeps(repository, tmp_path):
    tools = tmp_path / "bin"
    tools.mkdir()
    for name in ("bash", "git"):
        (tools / name).symlink_to(shutil.which(name))
    (tools / f"python{PYTHON}").write_text("#!/bin/sh\necho 'pyenv: command not found' >&2; exit 127\n")
    (tools / f"python{PYTHON}").chmod(0o755)
    (tools / "uv").symlink_to(Path(sys.executable).with_name("uv"))
    machine = {
        "PATH": str(tools),
        "PYENV_ROOT": str(tmp_path / "pyenv"),
        "UV_PYTHON_INSTALL_DIR": str(tmp_path / "none"),
    }
    assert "needs some Python 3, and none was found" in repository.run("build", env=machine, status=1).stderr

    kept = tmp_path / f"pyenv/versions/{PYTHON}.0/bin/python{PYTHON}"
    kept.parent.mkdir(parents=True)
    kept.symlink_to(Path(sys.executable).resolve())
    repository.run("build", env=machine)
    assert repository.builds == 1
