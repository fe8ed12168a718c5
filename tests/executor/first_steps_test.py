import re
import shlex
import shutil

import pytest
from support.installers import install
from support.program import PYTHON, ROOT
from support.serving import serving


@pytest.mark.full
def test_the_steps_of_the_manual_lead_from_an_empty_repository_to_a_live_index(repository, actions, tmp_path):
    steps = (ROOT / "docs/github.md").read_text().split("\n## ")[1]
    # A package that builds in seconds, for the Python that is here.
    steps = steps.replace("causal-conv1d", "markupsafe").replace("1.7.0", "3.0.2").replace("3.12", PYTHON)
    program = repository.config["github"]["program"]
    for path in set(repository.folder.iterdir()) - {repository.folder / ".git"}:
        shutil.rmtree(path) if path.is_dir() else path.unlink()

    for command, settings in re.findall(r"(?m)^ +wheelhouse (.*)|```yaml\n([^`]*)```", steps):
        if command:
            repository.run(*shlex.split(command))
        else:
            settings = re.sub(r"(?m)^   ", "", settings)
            with (repository.folder / "versions.yaml").open("a") as file:
                file.write(settings.replace("URL", program["url"]).replace("REF", program["ref"]))
    run = actions.push()["build-markupsafe.yml"]
    assert run.result == "success", run.log()
    with serving(repository.run, actions.pages) as url:
        install("pip", f"{url}simple/", tmp_path / "installed", "markupsafe")
    assert list(tmp_path.glob("installed/markupsafe/_speedups.*.so"))
