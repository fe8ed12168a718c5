"""A source release, to be built by wheelhouse and by plain `pip wheel` with the same toolchain."""

import json
import os
import platform
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from support.program import PROGRAM

from bench.measure import Target, Timing, time_with_memory

PYTHONS = os.environ.get("BENCH_PYTHONS", "3.11 3.12").split()
PIP_WHEEL = "pip wheel --no-build-isolation --no-deps --wheel-dir dist ."


class SourceBuild:
    def __init__(self, scratch: Path, name: str, version: str, gpus: str, variables: dict[str, str]) -> None:
        self.scratch = scratch
        self.source = scratch / name
        self.variables = variables
        self.entry = {"builder": "bench", "max_jobs": "auto", "imports": [], "sdist": name, "ref": version}
        os.environ["WHEELHOUSE_CACHE_DIR"] = str(scratch / "cache")
        self.configure(gpus)
        self.prepare()
        self.use_builder(PIP_WHEEL)
        self.forget()

    def use_builder(self, script: str) -> None:
        (self.scratch / "build_scripts").mkdir(exist_ok=True)
        (self.scratch / "build_scripts/bench.sh").write_text(f"set -eu\n{script}\n")

    def configure(self, gpus: str, **keys: object) -> None:
        self.variables["TORCH_CUDA_ARCH_LIST"] = gpus
        own = {name: value for name, value in self.variables.items() if name != "TORCH_CUDA_ARCH_LIST"}
        stack = {"arch": platform.machine(), "cuda": "13.0.2", "torch": "2.11.0"}
        entry = self.entry | {"torch_cuda_arch_list": gpus, "extra_env": own} | keys
        config = {
            "build_matrix": [stack | {"python": python} for python in PYTHONS],
            "components": {self.source.name: entry},
        }
        (self.scratch / "versions.yaml").write_text(json.dumps(config))

    def command(self, *arguments: str) -> list[str | Path]:
        return [PROGRAM, "--config", self.scratch / "versions.yaml", *arguments]

    def prepare(self) -> None:
        """Has wheelhouse fetch the source and install the toolchains, which no case should pay for."""
        self.use_builder(f"""
            python -c 'import torch.utils.cpp_extension, setuptools.command.bdist_wheel'
            pip --version && echo >empty.cpp && c++ -c empty.cpp -o empty.o && rm empty.*
            [ -e "{self.source}" ] || cp -r . "{self.source}"
            declare -p CUDA_HOME LIBRARY_PATH VIRTUAL_ENV PATH >"{self.scratch}/toolchain-$PYTHON_VERSION"
        """)
        for python in PYTHONS:
            command = self.command("build", "--python", python)
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            if "left no wheel" not in result.stderr:
                raise RuntimeError(result.stderr)

    def plain(self) -> Timing:
        """The same Python, torch and nvcc, with nothing of wheelhouse's in front of them."""
        folder = shutil.copytree(self.source, self.scratch / "plain", ignore=shutil.ignore_patterns(".git"))
        script = f"""
            . "{self.scratch}/toolchain-{PYTHONS[0]}"
            PATH=${{PATH#*:}}
            cd "{folder}" && {PIP_WHEEL} -q
        """
        jobs = {"MAX_JOBS": str(len(os.sched_getaffinity(0)))}
        return shown("plain pip wheel", time_with_memory(["bash", "-ec", script], self.variables | jobs))

    def build(self, case: str, *arguments: str, python: str = PYTHONS[0]) -> Timing:
        return shown(case, time_with_memory(self.command("build", "--force", "--python", python, *arguments)))

    def forget(self) -> None:
        """As on a new runner: no objects, and no times or peaks from earlier builds."""
        shutil.rmtree(self.scratch / "cache/compiled", ignore_errors=True)


def shown(case: str, timing: Timing) -> Timing:
    print(f"{case}: {timing.wall:.1f} s, {timing.cpu:.1f} CPU s, {timing.peak_mib:.0f} MiB", flush=True)
    return timing


def ratios(case: str, timing: Timing, plain: Timing, at_most: float) -> Iterator[Target]:
    yield Target(f"{case}: CPU time over plain", timing.cpu / plain.cpu, at_most)
    yield Target(f"{case}: peak memory over plain", timing.peak_mib / plain.peak_mib, 1)
