"""verl-platforms as a user gets it: built by wheelhouse, and installed from the index beside real verl."""

import contextlib
import fcntl
import inspect
import json
import os
import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import loopback_only
from support.installers import isolated_environment
from support.program import PROGRAM, ROOT, TOOLS

INSIDE = ROOT / "tests/verl_platforms/inside"
SERVER = INSIDE / "fork_server.py"
OLDEST_VERL = "0.9.0"

ENVIRONMENT = {"OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1", "GLOO_SOCKET_IFNAME": "lo"}
RAY_ENVIRONMENT = {
    # Ray takes 127.0.0.1 for the host's address, instead of asking for a route to the internet.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_DEDUP_LOGS": "0",
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
    # Ray would make its workers yield to every other test.
    "RAY_worker_niceness": "0",
    # On a busy machine, importing verl takes longer than Ray expects.
    "RAY_worker_register_timeout_seconds": "300",
}
# verl finds these whatever PATH is.
REAL_SMI = [Path(folder, "nvidia-smi") for folder in ("/usr/bin", "/usr/local/bin", "/usr/local/cuda/bin")]
# Each platform but `cpu`, and its type of device.
DEVICES = {
    "intel": "xpu",
    "cambricon": "mlu",
    "metax": "cuda",
    "iluvatar": "cuda",
    "enflame": "gcu",
    "musa": "musa",
    "biren": "supa",
    "flagos": "cuda",
    "tpu": "tpu",
}


def metrics(log):
    """What verl's console logger printed for each step."""
    steps = [
        re.findall(r" - (\S+?):(?:np\.\w+\()?([-+.\w]+)", line) for line in re.findall(r"step:\d+ .*", log)
    ]
    return [{name: float(value) for name, value in step} for step in steps]


def command(*arguments):
    """For `Host.run`: the status and the lines of `python -m verl_platforms`."""
    import contextlib
    import io
    import runpy
    import sys

    sys.argv = ["verl_platforms", *arguments]
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            runpy.run_module("verl_platforms", run_name="__main__")
        except SystemExit as stop:
            return stop.code, [" ".join(line.split()) for line in printed.getvalue().splitlines()]


class Installation:
    def __init__(self, folder):
        self.folder = folder
        self.python = folder / "venv/bin/python"
        self.index_url = (folder / "site/simple").as_uri()
        self.megatron = folder / "megatron"
        self.oldest_verl = folder / "oldest-verl"

    def install(self):
        """Of several test processes, the first does it."""
        self.folder.mkdir(exist_ok=True)
        with (self.folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (self.folder / "done").exists():
                self._install()
                (self.folder / "done").touch()

    def _install(self):
        places = ["--store", self.folder / "store", "--out", self.folder / "site"]
        subprocess.run([PROGRAM, "up", "--component", "verl-platforms", *places], cwd=ROOT, check=True)
        uv = [TOOLS / "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, self.folder / "venv"], check=True)
        install = [*uv, "pip", "install", "--python", self.python]
        for arguments in (
            ["--requirements", ROOT / "tools/requirements/verl.txt"],
            ["--target", self.megatron, "megatron-core==0.16.1"],
            ["--target", self.oldest_verl, f"verl=={OLDEST_VERL}"],
        ):
            subprocess.run([*install, "--system-certs", "--no-deps", *arguments], check=True)
        ours = ["--no-config", "--index-url", self.index_url, "verl-platforms"]
        subprocess.run([*install, *ours], env=isolated_environment(), check=True)

    def installed_verl(self):
        [folder] = self.folder.glob("venv/lib/*/site-packages/verl")
        return folder

    @contextlib.contextmanager
    def start_server(self):
        """In a network namespace that has only loopback, on a machine that allows one."""
        command, pipe = [self.python, SERVER], subprocess.PIPE
        options = {"stdin": pipe, "stdout": pipe, "text": True, "env": ENVIRONMENT | RAY_ENVIRONMENT}
        isolated = None if loopback_only.obstacle() else loopback_only.IsolatedServer(command, **options)
        with isolated.process if isolated else subprocess.Popen(command, **options) as server:
            try:
                yield server
            finally:
                if isolated:
                    isolated.stop()


@dataclass
class Outcome:
    value: object
    log: str

    @property
    def warnings(self):
        """Those of verl-platforms."""
        lines = [line for line in self.log.splitlines() if line.startswith("WARNING:")]
        return [line.split("verl-platforms: ", 1)[1] for line in lines if "verl-platforms: " in line]


class Host:
    """A machine with no accelerator, to which a test adds SMI programs, runtimes and other packages."""

    def __init__(self, installation, server, folder):
        if any(path.exists() for path in REAL_SMI):
            pytest.skip("this machine has a real nvidia-smi, which no test can hide from verl")
        self.installation, self.server, self.folder = installation, server, folder
        self.programs, self.packages = folder / "bin", folder / "packages"
        self.programs.mkdir()
        self.packages.mkdir()
        self.path = [self.packages, INSIDE]
        self.verl = installation.installed_verl()
        self.seconds = 300
        self.setup = ["import fake_hardware"]
        self.environment = ENVIRONMENT | {"PATH": f"{self.programs}:{os.defpath}", "HOME": str(folder)}

    def use_verl(self, parent):
        self.path.insert(0, parent)
        self.verl = parent / "verl"

    def allow_ray(self, temporary_folder):
        """The server must be an isolated one. Ray's sockets need a folder with a short name."""
        # Without this file, Ray asks the clouds' metadata services where it is.
        (self.folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        self.environment |= RAY_ENVIRONMENT | {"RAY_TMPDIR": temporary_folder}
        self.seconds = 1200

    def with_megatron(self):
        self.path.append(self.installation.megatron)

    def smi(self, program, script="exit 0"):
        path = self.programs / program
        path.write_text(f'#!/bin/sh\necho {program} "$@" >>{self.folder}/smi-runs\n{script}\n')
        path.chmod(0o755)

    def smi_runs(self):
        path = self.folder / "smi-runs"
        return sorted(path.read_text().splitlines()) if path.exists() else []

    def module(self, name, source):
        (self.packages / f"{name}.py").write_text(textwrap.dedent(source))

    def plugin(self, name, source, *, first=False):
        """A package with a verl.plugins entry point, which verl loads after ours unless it is `first`."""
        folder = self.packages if first else self.folder / "later"
        (folder / f"{name}-1.0.dist-info").mkdir(parents=True)
        (folder / f"{name}-1.0.dist-info/METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
        (folder / f"{name}-1.0.dist-info/entry_points.txt").write_text(f"[verl.plugins]\n{name} = {name}\n")
        self.module(name, source)
        self.setup.append(f"import sys; sys.path.append({str(folder)!r})")

    def install(self, requirement):
        command = [TOOLS / "uv", "pip", "install", "--quiet", "--system-certs", "--no-deps"]
        subprocess.run(
            [*command, "--python", self.installation.python, "--target", self.packages, requirement],
            check=True,
        )

    def runtime(self, device, count):
        if device in ("cuda", "xpu"):
            self.setup.append(f"fake_hardware.add_devices({device!r}, {count})")
        else:
            self.module(
                f"torch_{device}", f"import fake_hardware; fake_hardware.add_backend({device!r}, {count})"
            )

    def stand_in(self, platform, count):
        """The variables that give a process devices on which training runs. See stand_in.py."""
        (self.folder / "stand-in").mkdir(exist_ok=True)
        return {
            "STAND_IN": f"{DEVICES[platform]}:{count}",
            "STAND_IN_LOG": str(self.folder / "stand-in"),
            "VERL_USE_EXTERNAL_MODULES": "stand_in",
        }

    def stand_in_log(self):
        """For each process that used a device: the devices, and the process groups that it joined."""
        processes = []
        for path in (self.folder / "stand-in").iterdir():
            notes = [json.loads(line) for line in path.read_text().splitlines()]
            processes.append({kind: [v for k, v in notes if k == kind] for kind in ("device", "group")})
        return processes

    def torch_build(self, label):
        self.setup.append(f"fake_hardware.label_torch({label!r})")

    def run(self, function, *arguments, fork=True, **variables):
        """Calls the function in a new process. It imports what it uses, and takes and returns JSON values."""
        lines, first_line = inspect.getsourcelines(function)
        request = {
            "source": "\n" * (first_line - 1) + textwrap.dedent("".join(lines)),
            "file": inspect.getsourcefile(function),
            "name": function.__name__,
            "arguments": arguments,
            "setup": "\n".join(self.setup),
            "path": self.path,
            "environment": self.environment
            | {"PYTHONPATH": os.pathsep.join(map(str, self.path))}
            | variables,
            "seconds": self.seconds,
            "folder": self.folder,
            "log": self.folder / "log",
            "result": self.folder / "result",
        }
        line = json.dumps(request, default=str)
        if fork and self.server:
            print(line, file=self.server.stdin, flush=True)
            status = int(self.server.stdout.readline())
        else:
            command = [self.installation.python, SERVER, line]
            status = subprocess.run(command, env=request["environment"], check=False).returncode
        log = request["log"].read_text()
        assert status == 0, log
        return Outcome(json.loads(request["result"].read_text()), log)
