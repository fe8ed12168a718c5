"""A made-up machine for `wheelhouse doctor`: a sysfs tree, SMI programs and a real virtual environment."""

import json
import subprocess
import sys
from pathlib import Path

import pip

from support.fake_torch import make_fake_torch
from support.installers import isolated_environment
from support.program import TOOLS

H100 = ("NVIDIA H100 80GB HBM3", "9.0")
A100 = ("NVIDIA A100-SXM4-80GB", "8.0")


class LocalEnvironment:
    def __init__(self, wheelhouse):
        self.run = wheelhouse
        self.folder = wheelhouse.folder.parent / "a machine"
        self.devices = self.folder / "sys/bus/pci/devices"
        self.programs = self.folder / "bin"
        self.python = self.folder / "venv/bin/python"
        self.devices.mkdir(parents=True)
        self.programs.mkdir()
        self.uv("venv", "--python", sys.executable, self.folder / "venv")
        self.site_packages = next(self.folder.glob("venv/lib/*/site-packages"))
        (self.site_packages / "pip").symlink_to(Path(pip.__file__).parent)

    @staticmethod
    def uv(*arguments):
        subprocess.run([TOOLS / "uv", "--quiet", *arguments], env=isolated_environment(), check=True)

    def install_torch(self, *arguments, **options):
        wheel = make_fake_torch(self.folder / "torch", *arguments, **options)
        self.uv("pip", "install", "--no-index", "--python", self.python, wheel)

    def add_device(self, vendor, device, kind):
        folder = self.devices / f"0000:{len(list(self.devices.iterdir())):02x}:00.0"
        folder.mkdir()
        for name, value in {"vendor": vendor, "device": device, "class": kind}.items():
            (folder / name).write_text(f"0x{value}\n")

    def add_program(self, name, script):
        (self.programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.programs / name).chmod(0o755)

    def add_nvidia(self, *gpus, driver="580.65.06", cuda="13.0", knows_capability=True):
        for _ in gpus:
            self.add_device("10de", "2330", "030200")
        full = "".join(f"echo '{driver}, {name}, {capability}';" for name, capability in gpus)
        refusal = "echo 'Field \"compute_cap\" is not a valid field to query.'; exit 2"
        self.add_program(
            "nvidia-smi",
            f"""case "$*" in
              "") echo '| NVIDIA-SMI {driver}    Driver Version: {driver}    CUDA Version: {cuda}     |' ;;
              *=driver_version,name,compute_cap) {full if knows_capability else refusal} ;;
              *=driver_version,name) {"".join(f"echo '{driver}, {name}';" for name, _ in gpus)} ;;
              *) exit 2 ;;
            esac""",
        )

    def doctor(self, *arguments, status=0):
        options = ["--sysroot", self.folder, "--python", self.python]
        return self.run("doctor", *options, *arguments, env={"PATH": str(self.programs)}, status=status)

    def report(self, *arguments, status=0):
        return json.loads(self.doctor("--json", *arguments, status=status).stdout)


def problems(part):
    """The problems of a part of the JSON report, by code."""
    return {problem["code"]: problem for problem in part["problems"]}
