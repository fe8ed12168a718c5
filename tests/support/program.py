"""Runs the built program as a user would."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("WHEELHOUSE_PROGRAM", ROOT / "build/bin/wheelhouse"))
TOOLS = Path(sys.executable).parent
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


@dataclass
class Program:
    folder: Path
    environment: dict

    def start(self, *arguments, env=None, **options):
        environment = self.environment | (env or {})
        # The tests' own Python and uv come first.
        if "PATH" not in (env or {}):
            environment["PATH"] = f"{TOOLS}:{environment['PATH']}"
        defaults = {"cwd": self.folder, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([PROGRAM, *map(str, arguments)], env=environment, **(defaults | options))

    def __call__(self, *arguments, status=0, timeout=600, **options):
        """Runs to the end, and asserts the exit status."""
        with self.start(*arguments, **options) as process:
            try:
                stdout, stderr = process.communicate(timeout=timeout)
            finally:
                process.kill()
        assert process.returncode == status, f"exit status {process.returncode}\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def json(self, *arguments):
        return json.loads(self(*arguments).stdout)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path


def shared_data(name):
    path = ROOT.parent / "shared/data" / name
    if not path.exists():
        pytest.skip(f"the reference file ../shared/data/{name} is absent")
    return path
