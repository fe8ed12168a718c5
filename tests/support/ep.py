"""wheelhouse-ep as a user gets it: built by wheelhouse, and installed from the index beside real torch."""

import os
import subprocess
import sys
import tempfile

from support.installers import isolated_environment
from support.loopback_only import run_with_loopback_only
from support.program import PROGRAM, PYTHON, ROOT, TOOLS

# torch's TCP store would listen on every interface, so the launcher and the ranks meet in files.
ON_LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo", "TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1"}


def build_ep(folder):
    chosen = ["--component", "wheelhouse-ep", "--python", PYTHON]
    subprocess.run(
        [PROGRAM, "up", *chosen, "--store", folder / "store", "--out", folder / "site"], cwd=ROOT, check=True
    )


def install_ep(folder):
    """Returns the interpreter of a new environment in `folder`."""
    build_ep(folder)
    python = folder / "venv/bin/python"
    subprocess.run([TOOLS / "uv", "venv", "--quiet", "--python", sys.executable, folder / "venv"], check=True)
    install = [TOOLS / "uv", "pip", "install", "--quiet", "--python", python]
    subprocess.run([*install, "--system-certs", "torch==2.11.0", "numpy"], check=True)
    index = (folder / "site/simple").as_uri()
    subprocess.run(
        [*install, "--no-config", "--index-url", index, "wheelhouse-ep"],
        env=isolated_environment(),
        check=True,
    )
    return python


def torchrun(python, ranks, *arguments, is_offline=False, **variables):
    """Gives the ranks their init_method as a last argument, and returns what they print."""
    environment = (
        os.environ
        | ON_LOOPBACK
        | {"OMP_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "", "WHEELHOUSE_EP_DEVICE": "cpu"}
        | variables
    )
    with tempfile.TemporaryDirectory() as folder:
        command = [
            python,
            "-m",
            "torch.distributed.run",
            f"--nproc-per-node={ranks}",
            "--local-addr=127.0.0.1",
        ]
        command += [
            "--rdzv-backend=c10d",
            "--rdzv-conf=store_type=file",
            f"--rdzv-endpoint={folder}/launcher",
        ]
        command += [*arguments, f"file://{folder}/ranks"]
        command = ["timeout", "900", *command]
        if not is_offline:
            result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
            assert result.returncode == 0, result.stdout + result.stderr
            return result.stdout
        with open(f"{folder}/output", "w+") as output:
            status = run_with_loopback_only(command, [], output, env=environment)
            output.seek(0)
            printed = output.read()
    assert status == 0, printed
    return printed


def run_checks(python, ranks, group_size, program, emulated_packages=None, is_offline=False, **variables):
    """For a program of tests/ep/ that ends in job.run_checks."""
    path = [ROOT / "tests/ep"]
    if emulated_packages:
        path.append(emulated_packages)
        variables["EP_TEST_ON_EMULATOR"] = "1"
    variables |= {"PYTHONPATH": ":".join(map(str, path)), "WHEELHOUSE_EP_NVL_GROUP_SIZE": str(group_size)}
    printed = torchrun(python, ranks, program, is_offline=is_offline, **variables)
    assert printed.count("passed all ") == ranks, printed
