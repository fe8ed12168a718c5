import re
import shlex

import pytest
from support.program import ROOT


def test_the_version_is_the_projects(wheelhouse):
    version = re.search(r"project\(wheelhouse VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
    assert wheelhouse("--version").stdout == wheelhouse("-V").stdout == f"wheelhouse {version}\n"


def test_every_command_has_examples_that_it_accepts(wheelhouse, github):
    listing = wheelhouse("--help").stdout.partition("\nOptions:")[0]
    commands = re.findall(r"^  ([a-z-]+)  ", listing, re.MULTILINE)
    assert {"check", "up", "completion", "ci-plan"} < set(commands)
    for command in commands:
        text = wheelhouse(command, "--help").stdout
        examples = re.findall(rf"^  wheelhouse ({command}\b[^>\n]*)", text, re.MULTILINE)
        assert examples, command
        for example in examples:
            # With no versions.yaml, site or wheel here, a command stops once it has accepted its arguments.
            with wheelhouse.start(*shlex.split(example)) as process:
                _, errors = process.communicate(timeout=60)
            assert process.returncode in (0, 1), f"{example}: {errors}"


def test_help_is_a_command_too(wheelhouse):
    assert wheelhouse("help").stdout == wheelhouse("-h").stdout
    text = wheelhouse("help", "bump").stdout
    assert text == wheelhouse("bump", "-h").stdout
    assert "Usage: wheelhouse bump [OPTIONS] [COMPONENT] [REF]\n" in text
    assert "Usage: wheelhouse index [OPTIONS] --out URL_OR_DIR\n" in wheelhouse("index", "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "advice"),
    [
        ([], 2, "name a command"),
        (["pubish"], 2, "did you mean publish?"),
        (["help", "pubish"], 2, "did you mean publish?"),
        (["completion", "fish"], 2, "bash or zsh"),
        (["build", "--out", "--force"], 2, "--out needs a value"),
        (["matrix", "--comp", "--arch=x86_64"], 2, "--component needs a value"),
        (["build", "--cache-in", ""], 2, "--cache-in: the value is empty"),
        (["yank", "a.whl", "--reason", "--fast-math broke it"], 1, "there is no versions.yaml"),
        (["yank", "a.whl", "--reason=--undo"], 1, "there is no versions.yaml"),
        (["plan"], 1, "start one with `wheelhouse init`"),
    ],
)
def test_a_false_start_says_what_to_do(wheelhouse, arguments, status, advice):
    result = wheelhouse(*arguments, status=status)
    assert advice in result.stderr
    assert result.stdout == ""


def test_only_the_first_command_warns_that_github_needs_a_setting(wheelhouse):
    assert "github.program.url" in wheelhouse("init").stderr
    assert "wheelhouse add" in wheelhouse("plan").stderr
    assert "github.program.url" not in wheelhouse("add", "--python", "3.9").stderr
    assert "github.program.url" in wheelhouse("workflows").stderr
