"""The manual's way from an empty repository to a live index, under act."""

import re
import shlex
import subprocess
import sys

from support.actions import Actions
from support.installers import install
from support.program import PYTHON, ROOT
from support.projects import Project
from support.serving import serving


def follow_the_manual(wheelhouse, project, program_url):
    steps = (ROOT / "docs/how-to/github.md").read_text().split("\n## ")[1]
    # A package that builds in seconds, for the Python that is here.
    steps = steps.replace("add causal-conv1d", f"add demo --url {project.url}").replace("3.12", PYTHON)
    for command, settings in re.findall(r"(?m)^ +wheelhouse (.*)|```yaml\n([^`]*)```", steps):
        if command:
            wheelhouse(*shlex.split(command.replace("TAG", "v1")))
        else:
            with (wheelhouse.folder / "versions.yaml").open("a") as file:
                file.write(re.sub(r"(?m)^   ", "", settings).replace("URL", program_url))


def test_a_first_push_ends_in_pip_install_and_a_second_builds_nothing(
    wheelhouse, github, program_release, tmp_path
):
    project = Project(wheelhouse)
    project.release("1.0", backend="setuptools")
    actions = Actions(wheelhouse, github)
    follow_the_manual(wheelhouse, project, program_release)
    # The jobs reach no package index.
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--dest", tmp_path / "offered"]
    subprocess.run([*download, "build==1.3.0"], check=True)
    actions.machine |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path / "offered")}
    actions.make_image()
    github.list_lag = 3

    [first] = actions.push().values()
    assert first.result == "success", first.log()
    assert len(first.named("attempt1")) == 1
    with serving(wheelhouse, actions.pages) as url:
        install("pip", f"{url}simple/", tmp_path / "installed", "demo")
    assert (tmp_path / "installed/demo.py").read_text() == "VALUE = '1.0'\n"

    published = github.files()
    with (wheelhouse.folder / "versions.yaml").open("a") as file:
        file.write("# A comment.\n")
    [second] = actions.push().values()
    assert second.result == "success", second.log()
    assert (second.named("attempt1"), len(second.named("index")), github.files()) == ([], 1, published)
