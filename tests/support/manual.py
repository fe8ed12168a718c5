"""Runs the commands of the manual as they are written, and compares what they print with what it shows.

Commands are in `sh` blocks. The next `text` or `yaml` block is their output, with `...` for anything.
"""

import re
import socket
import subprocess
from dataclasses import dataclass

from support.program import ROOT

NEXT_STEP = "--- next step ---"
# What differs between machines and runs.
VARYING = {
    r"\b(py|python: \"?|Python )3\.\d+": r"\1PYTHON",
    r"cp3\d+": "cpPYTHON",
    r"x86_64|aarch64": "CPU",
    r"\b(\d+m)?[\d.]+s\b": "TIME",
    r"\b[\d.]+ [KMG]iB": "SIZE",
    r"127\.0\.0\.1:\d+": "ADDRESS",
    r"(?m)[ \t]+": " ",
}


@dataclass
class Step:
    commands: str
    shown: str | None = None


def steps_of(page):
    steps = []
    for language, text in re.findall(r"(?ms)^```(sh|text|yaml)\n(.*?)^```", (ROOT / page).read_text()):
        if language == "sh":
            steps.append(Step(text))
        else:
            assert steps[-1].shown is None, f"{page} shows this, and no command prints it:\n{text}"
            steps[-1].shown = text
    return steps


def steady(text):
    for pattern, replacement in VARYING.items():
        text = re.sub(pattern, replacement, text)
    return text


def agrees(shown, printed):
    lines = [
        r"(.*\n)*?" if line == "..." else re.escape(line).replace(re.escape("..."), ".*") + r"\n"
        for line in steady(shown).splitlines()
    ]
    return re.fullmatch("".join(lines), steady(printed)) is not None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def run_steps(steps, shell, environment, folder, timeout=900):
    """`shell` is the command that starts bash where `wheelhouse` is on PATH. Returns all the output."""
    script = "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n"
    script += f"echo '{NEXT_STEP}'\n".join(step.commands for step in steps)
    # pip must have nothing but the page's own index to install from.
    environment = {name: value for name, value in environment.items() if not name.endswith("FIND_LINKS")}
    result = subprocess.run(
        [*shell, "-euo", "pipefail", "-c", script.replace("8080", str(free_port()))],
        cwd=folder,
        env=environment | {"PIP_DISABLE_PIP_VERSION_CHECK": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=timeout,
        check=False,
    )
    print(result.stdout)
    assert result.returncode == 0
    for step, printed in zip(steps, result.stdout.split(NEXT_STEP + "\n"), strict=True):
        assert step.shown is None or agrees(step.shown, printed), (
            f"{step.commands}\nprinted:\n{printed}\nand the page shows:\n{step.shown}"
        )
    return result.stdout


def follow_the_tutorial(shell, environment, folder):
    run_steps(steps_of("docs/tutorial.md"), shell, environment, folder)
