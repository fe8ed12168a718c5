"""Presses Tab in real shells."""

import re
import shutil
import subprocess

import pytest
from support.program import PROGRAM
from support.terminal import Terminal

FILE = """\
build_matrix:
  - {arch: x86_64, cuda: 13.0.2, python: 3.12, torch: 2.11.0}
components:
  apex: {path: a, ref: a, builder: a}
  flash-attention: {path: a, ref: a, builder: a}
  flash-mla: {path: a, ref: a, builder: a}
"""

# In each, Ctrl-T shows the line as it stands, and clears it.
BASH = """bind -x '"\\C-t": echo "<$READLINE_LINE>" "${x:-end}"; READLINE_LINE='; """
ZSH = """show() { print -r "<$BUFFER>" "${x:-end}"; BUFFER= }; zle -N show; bindkey -e; bindkey '^T' show; """
SHELLS = {
    "bash": (["bash", "--norc"], BASH + 'eval "$(wheelhouse completion bash)"'),
    "zsh": (["zsh", "--no-rcs"], ZSH + 'eval "$(wheelhouse completion zsh)"'),
    "zsh by fpath": (
        ["zsh", "--no-rcs"],
        ZSH + "wheelhouse completion zsh >~/_wheelhouse; fpath=(~ $fpath); autoload compinit; compinit -u",
    ),
}

# What is typed before Tab, and what Tab adds.
CASES = [
    ("rel", "ease-meta"),
    ("--vers", "ion"),
    ("help pub", "lish"),
    ("plan --js", "on"),
    ("plan --component a", "pex"),
    ("plan --json --component=a", "pex"),
    ("up --component f", "lash-"),
    ("bump --store x flash-m", "la"),
    ("bump apex a", ""),
    ("add a", ""),
    ("build --cuda ", "13.0.2"),
    ("init --cuda ", ""),
    ("completion z", "sh"),
    ("--config 'an other/versions.yaml' plan --component o", "ther"),
    ("bump --config=an\\ other/versions.yaml o", "ther"),
    ("bump --config ~/repository/an\\ other/versions.yaml o", "ther"),
    ("plan --config broken.yaml --component a", ""),
    ("plan --config '$(touch ran)' --component a", ""),
    ("audit si", "x.whl"),
    ("serve s", "tatic/"),
    ("index --out=s", "tatic/"),
]


@pytest.mark.parametrize("name", SHELLS)
def test_tab_completes(wheelhouse, tmp_path, name):
    shell, setup = SHELLS[name]
    if not shutil.which(shell[0]):
        pytest.skip(f"{shell[0]} is not installed")
    wheelhouse.write("versions.yaml", FILE)
    wheelhouse.write("an other/versions.yaml", FILE.replace("apex", "other"))
    for file in ("broken.yaml", "six.whl", "static/index.html"):
        wheelhouse.write(file, "")
    path = f"{PROGRAM.parent}:{wheelhouse.environment['PATH']}"
    environment = wheelhouse.environment | {"PATH": path, "HOME": str(tmp_path), "TERM": "xterm"}
    with Terminal() as terminal:
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal.device)
        with subprocess.Popen(
            ["setsid", "--ctty", *shell, "-i"], cwd=wheelhouse.folder, env=environment, **streams
        ) as process:
            try:
                terminal.type(f"{setup}; PS1=ready$((1+1))\n")
                terminal.read_until("ready2")
                for typed, added in CASES:
                    terminal.type(f"wheelhouse {typed}\t\x14")
                    shown = terminal.read_until("> end")
                    line = re.search(r"<wheelhouse (.*)> end", shown)[1]
                    assert line.rstrip(" /") == (typed + added).rstrip(" /")
                    assert "error" not in shown
            finally:
                process.kill()
    assert not (wheelhouse.folder / "ran").exists()
