"""Packs a repository as `init` starts one, with its shared scripts, workflows, store, site and outputs.

Like write_store.py, it is run with the program of a release, which WHEELHOUSE_PROGRAM names:

    PYTHONPATH=tests build/tools/bin/python tests/compatibility/write_repository.py \\
        tests/compatibility/repositories/COMMIT.tar.gz
"""

import json
import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from support.program import ROOT, Program
from support.repository import target
from write_store import without_owner

PACK = f"""\
python -B - <<'PYTHON'
{(ROOT / "tests/support/wheels.py").read_text()}
make_wheel("dist", __import__("os").environ["COMPONENT"], files={{"module.py": open("module.py").read()}})
PYTHON
"""
START = 'DIR="$(dirname "$0")"\nsource "$DIR/common.sh"\n'
SCRIPTS = {
    "build_scripts/shipped.sh": START + 'source "$DIR/project_requirements.sh"\nexport_extra_env\n' + PACK,
    "build_scripts/helped.sh": START + 'bash "$DIR/helper.sh"\n' + PACK,
    "build_scripts/helper.sh": "echo 'VALUE = 1' >>module.py\n",
    # This one has a common.sh of its own making.
    "ci/build_scripts/own.sh": START + "greet\n" + PACK,
    "ci/build_scripts/common.sh": "greet() {\n  echo hello\n}\n",
}
OUTPUTS = {"matrix": [], "release-meta": ["--component", "all", "--python", "all"], "plan": ["--json"]}


def write_repository(run: Program) -> None:
    run("init")
    plain = {"ref": "v1", "portable": True, "requires_torch": False, "requires_cuda": False, "imports": []}
    components = {name: plain | {"builder": name, "path": name} for name in ("shipped", "helped", "own")}
    for name in components:
        run.write(f"{name}/module.py", f"NAME = {name!r}\n")
    for name, text in SCRIPTS.items():
        run.write(name, text)
    run.write("versions.yaml", json.dumps({"build_matrix": [target()], "components": components}, indent=2))
    run("workflows")
    run("up")
    for command, arguments in OUTPUTS.items():
        run.write(f"printed/{command}", run(command, *arguments).stdout)
    for folder in ("work", "logs", "publish"):
        shutil.rmtree(run.folder / ".wheelhouse" / folder)


def main() -> None:
    with tempfile.TemporaryDirectory() as name, tarfile.open(sys.argv[1], "x:gz") as archive:
        folder = Path(name) / "repository"
        folder.mkdir()
        write_repository(Program(folder, os.environ | {"WHEELHOUSE_CACHE_DIR": f"{name}/cache"}))
        archive.add(folder, ".", filter=without_owner)


if __name__ == "__main__":
    main()
