"""What a terminal, a pipe and GitHub's runner each get."""

import json
import re

import pytest
from support.builds import Builds
from support.terminal import Terminal
from support.wheels import make_wheel

RED, GREEN, PLAIN = "\x1b[31m", "\x1b[32m", "\x1b[0m"
COLOURFUL = {"TERM": "xterm", "NO_COLOR": ""}
FILE = "build_matrix:\n  - {cuda: 13.0.2, python: 3.12, torch: 2.11.0}\ncomponents:\n"


def on_terminal(wheelhouse, stream, *arguments, status=0, **variables):
    """What the terminal shows of one stream, and the finished process with the other."""
    with Terminal() as terminal:
        result = wheelhouse(*arguments, status=status, env=COLOURFUL | variables, **{stream: terminal.device})
        return terminal.everything_shown(), result


def test_each_stream_has_colour_only_if_it_is_a_terminal(wheelhouse):
    wheel = make_wheel(wheelhouse.folder)
    assert on_terminal(wheelhouse, "stderr", "plan", status=1)[0].startswith(f"{RED}error{PLAIN}: there is")
    assert on_terminal(wheelhouse, "stdout", "plan", status=1)[1].stderr.startswith("error: there is")
    assert f": {GREEN}ok{PLAIN}" in on_terminal(wheelhouse, "stdout", "audit", wheel)[0]
    assert on_terminal(wheelhouse, "stderr", "audit", wheel)[1].stdout.endswith(": ok\n")
    assert "\x1b" not in on_terminal(wheelhouse, "stdout", "audit", "--json", wheel)[0]


@pytest.mark.parametrize("variables", [{"NO_COLOR": "1"}, {"TERM": "dumb"}], ids=str)
def test_colour_can_be_turned_off(wheelhouse, variables):
    wheel = wheelhouse.write("demo-1.0-py3-none-any.whl", "not a zip")
    assert f"{RED}FAILED" in on_terminal(wheelhouse, "stdout", "audit", wheel, status=1)[0]
    assert "\x1b" not in on_terminal(wheelhouse, "stdout", "audit", wheel, status=1, **variables)[0]
    assert on_terminal(wheelhouse, "stderr", "plan", status=1, **variables)[0].startswith("error: ")


def workflow_commands(log):
    """As (name, properties, message), by the rules of the runner's ActionCommand class."""

    def unescaped(text, codes):
        return re.sub(f"%({codes})", lambda match: chr(int(match[1], 16)), text)

    commands = []
    for line in re.split(r"\r\n?|\n", log):
        if match := re.match(r"::(\S+?)(?: (.*?))?::(.*)", line.lstrip()):
            pairs = [pair.split("=", 1) for pair in (match[2] or "").split(",") if pair]
            properties = {name: unescaped(value, "0D|0A|3A|2C|25") for name, value in pairs}
            commands.append((match[1], properties, unescaped(match[3], "0D|0A|25")))
        elif match := re.search(r"##\[(.*?)](.*)", line):
            commands.append((match[1], {}, match[2]))
    return commands


def in_actions(wheelhouse, *arguments, **options):
    runner = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(wheelhouse.folder)}
    return wheelhouse(*arguments, env=runner, **options)


def test_each_problem_is_annotated_at_its_place(wheelhouse):
    name = "a,b:100%/versions.yaml"
    file = wheelhouse.write(
        name, FILE + "  a: {path: a, ref: a, builder: a, shards: 5%0A}\nrelease_tags: no\n"
    )
    plain = wheelhouse("matrix", status=1, cwd=file.parent).stderr
    for arguments, folder in ((["--config", name], wheelhouse.folder), ([], file.parent)):
        result = in_actions(wheelhouse, "matrix", *arguments, status=1, cwd=folder)
        commands = workflow_commands(result.stderr)
        assert [command[:2] for command in commands] == [
            ("error", {}),
            ("error", {"file": name, "line": "4", "col": "44"}),
            ("error", {"file": name, "line": "5", "col": "15"}),
        ]
        assert result.stdout == ""
    assert "error: " + "".join(f"{message}\n" for _, _, message in commands) == plain


def test_a_warning_is_annotated_and_a_file_outside_the_workspace_is_not_named(wheelhouse):
    text = FILE + "  a: {url: a.git, ref: a, builder: a, arches: []}\n"
    for folder, place in ((".", {"file": "versions.yaml", "line": "4", "col": "3"}), ("..", {})):
        wheelhouse.write(f"{folder}/build_scripts/a.sh", "")
        result = in_actions(
            wheelhouse, "check", "--config", wheelhouse.write(f"{folder}/versions.yaml", text)
        )
        assert [command[:2] for command in workflow_commands(result.stderr)] == [("warning", place)]
        assert "is valid" in result.stdout


ODD_TEXT = "a%0A\n::add-mask::b\r \u00a0::stop-commands::c ##[group]d"


@pytest.mark.parametrize("padding", [0, 5000])
def test_the_text_of_an_error_stays_text(wheelhouse, padding):
    text = ODD_TEXT + "x" * padding + "the end"
    log = in_actions(wheelhouse, "help", text, status=2).stderr
    [(name, _, message)] = workflow_commands(log)
    assert (name, text in message) == ("error", True)
    # The runner cuts a long annotation, so the log has its text once more.
    assert log.count("the end") == (2 if padding else 1)


def test_the_text_of_a_note_stays_text(wheelhouse):
    wheelhouse("init", ODD_TEXT)
    log = in_actions(wheelhouse, "workflows", "--check", "--config", f"{ODD_TEXT}/versions.yaml").stderr
    assert "add-mask" in log
    assert workflow_commands(log) == []


def test_a_result_stays_text_and_json_keeps_its_values(wheelhouse):
    wheelhouse("init", ODD_TEXT)
    log = in_actions(wheelhouse, "check", "--config", f"{ODD_TEXT}/versions.yaml").stdout
    assert "add-mask" in log
    assert workflow_commands(log) == []

    wheel = make_wheel(wheelhouse.folder / ODD_TEXT)
    log = in_actions(wheelhouse, "audit", "--json", wheel).stdout
    assert workflow_commands(log) == []
    assert json.loads(log)[0]["file"] == str(wheel)


def test_a_failed_build_is_annotated_and_draws_no_progress_line(wheelhouse):
    builds = Builds(wheelhouse)
    builds.builder("echo '[1/2] nvcc a.cu'; echo 'a.cu(3): error: no luck'; echo '::add-mask::x'; exit 1")
    log = in_actions(wheelhouse, "build", status=1).stderr
    commands = workflow_commands(log)
    assert {name for name, _, _ in commands} == {"error"}
    assert "no luck" in commands[0][2]
    assert "\x1b" not in log
