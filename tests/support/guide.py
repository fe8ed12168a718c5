"""Runs the commands of the manual as they are written."""

import re
import socket
import subprocess

from support.program import ROOT


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def shell_blocks(page):
    return re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def run_blocks(blocks, shell, environment, folder, timeout=900):
    """`shell` is the command that starts bash where `wheelhouse` is on PATH. Returns all the output."""
    script = "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n" + "".join(blocks)
    # pip must have nothing but the guide's own index to install from.
    environment = {name: value for name, value in environment.items() if not name.endswith("FIND_LINKS")}
    result = subprocess.run(
        [*shell, "-euo", "pipefail", "-c", script.replace("8080", str(free_port()))],
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=timeout,
        check=False,
    )
    assert result.returncode == 0, result.stdout
    return result.stdout


def follow_the_guide(shell, environment, folder):
    output = run_blocks(shell_blocks("docs/guide.md"), shell, environment, folder)
    installed = re.findall(r"(?i)Successfully installed markupsafe-(\S+)", output)
    assert installed == ["3.0.2", "3.0.3", "3.0.2"], output
    assert re.search(r"(?i)markupsafe-3\.0\.2-cp\d+-cp\d+-manylinux_2_28_\w+\.whl fits", output)
    assert "checked 2 records and the index: 0 problems" in output
    assert re.search(r"causal-conv1d .* build +not published yet", output)
