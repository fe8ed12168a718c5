"""flash-attention, cut down to some of its CUDA files, to be built by wheelhouse and by plain `pip wheel`."""

import json
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

from support.program import PROGRAM

from bench.measure import Target, Timing, time_command

PYTHONS = os.environ.get("BENCH_PYTHONS", "3.11 3.12").split()
# Without the first, setup.py would download a wheel.
VARIABLES = {"FLASH_ATTENTION_FORCE_BUILD": "TRUE", "FLASH_ATTN_CUDA_ARCHS": "80", "NVCC_THREADS": "1"}
VARIABLES["NVCC_APPEND_FLAGS"] = " ".join(
    f"-DFLASHATTENTION_DISABLE_{feature}" for feature in os.environ.get("BENCH_DISABLE", "").split()
)
PIP_WHEEL = "pip wheel --no-build-isolation --no-deps --wheel-dir dist ."

# The cheapest first, by the number of kernel shapes that upstream's launch templates instantiate.
KERNELS = [
    f"flash_{shape}_{kind}_causal_sm80.cu"
    for shape in (
        *("fwd_hdim32", "fwd_hdim64", "fwd_hdim192"),
        *("fwd_hdim128", "bwd_hdim32", "bwd_hdim96"),
        *("fwd_hdim96", "fwd_hdim256"),
    )
    for kind in ("fp16", "bf16")
]


class FlashAttention:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.source = scratch / "flash-attn"
        files = int(os.environ.get("BENCH_FILES", "16"))
        os.environ["WHEELHOUSE_CACHE_DIR"] = str(scratch / "cache")
        print(f"{files} CUDA files for sm_80, Python {' then '.join(PYTHONS)}")
        print(f"further nvcc flags: {VARIABLES['NVCC_APPEND_FLAGS'] or 'none'}", flush=True)
        self.prepare()
        self.cut_down(files)
        self.forget()

    def configure(self, builder: str, **source: str) -> None:
        (self.scratch / "build_scripts").mkdir(exist_ok=True)
        (self.scratch / "build_scripts/bench.sh").write_text(f"set -eu\n{builder}\n")
        stack = {"arch": platform.machine(), "cuda": "13.0.2", "torch": "2.11.0", "cxx11_abi": "TRUE"}
        component = {
            "path": "flash-attention",
            "builder": "bench",
            "runs_on": "ubuntu-24.04",
            "torch_cuda_arch_list": "8.0",
            "max_jobs": "auto",
            "extra_env": VARIABLES,
        }
        config = {
            "build_matrix": [stack | {"python": python} for python in PYTHONS],
            "components": {"flash-attn": component | source},
        }
        (self.scratch / "versions.yaml").write_text(json.dumps(config))

    def command(self, python: str, *arguments: str) -> list[str | Path]:
        config = self.scratch / "versions.yaml"
        return [PROGRAM, "--config", config, "build", "--force", "--python", python, *arguments]

    def prepare(self) -> None:
        """Has wheelhouse fetch the source and install the toolchains, which no case should pay for."""
        keep = f"""
            python -c 'import torch.utils.cpp_extension, setuptools.command.bdist_wheel'
            pip --version && echo >empty.cpp && c++ -c empty.cpp -o empty.o && rm empty.*
            [ -e "{self.source}" ] || cp -r . "{self.source}"
            declare -p CUDA_HOME LIBRARY_PATH VIRTUAL_ENV PATH >"{self.scratch}/toolchain-$PYTHON_VERSION"
        """
        self.configure(keep, sdist="flash-attn", ref="2.8.3")
        for python in PYTHONS:
            result = subprocess.run(self.command(python), capture_output=True, text=True, check=False)
            if "left no wheel" not in result.stderr:
                raise RuntimeError(result.stderr)

    def cut_down(self, files: int) -> None:
        """Drops the other CUDA files, and lets the library load without their kernels."""
        setup = (self.source / "setup.py").read_text()
        for path in (self.source / "csrc/flash_attn/src").glob("*.cu"):
            if path.name not in KERNELS[:files]:
                path.unlink()
                setup = re.sub(rf'.*"csrc/flash_attn/src/{path.name}",\n', "", setup)
        (self.source / "setup.py").write_text(setup)
        header = self.source / "csrc/flash_attn/src/flash.h"
        header.write_text(
            header.read_text().replace("> void run_mha_", "> __attribute__((weak)) void run_mha_")
        )
        shutil.rmtree(self.source / "csrc/composable_kernel")
        self.git("init", "--quiet", "--initial-branch", "main")
        self.commit()
        # With a .git folder, setup.py would ask git for the submodules that the sdist already holds.
        self.configure(f"rm -rf .git\n{PIP_WHEEL}", url=self.source.as_uri(), ref="main")

    def git(self, *arguments: str) -> None:
        identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
        subprocess.run(["git", *identity, *arguments], cwd=self.source, check=True)

    def commit(self) -> None:
        self.git("add", "--force", ".")
        self.git("commit", "--quiet", "--message", "Change")

    def plain(self) -> Timing:
        """The same Python, torch and nvcc, with nothing of wheelhouse's in front of them."""
        folder = shutil.copytree(self.source, self.scratch / "plain", ignore=shutil.ignore_patterns(".git"))
        script = (
            f'. "{self.scratch}/toolchain-{PYTHONS[0]}"; PATH=${{PATH#*:}}; cd "{folder}"; {PIP_WHEEL} -q'
        )
        return shown(
            "plain pip wheel",
            time_command(
                ["bash", "-ec", script], VARIABLES | {"MAX_JOBS": str(len(os.sched_getaffinity(0)))}
            ),
        )

    def build(self, case: str, *arguments: str, python: str = PYTHONS[0]) -> Timing:
        return shown(case, time_command(self.command(python, *arguments)))

    def forget(self) -> None:
        """As on a new runner: no objects, and no times or peaks from earlier builds."""
        shutil.rmtree(self.scratch / "cache/compiled", ignore_errors=True)


def shown(case: str, timing: Timing) -> Timing:
    print(f"{case}: {timing.wall:.1f} s, {timing.cpu:.1f} CPU s", flush=True)
    return timing


def ratio(case: str, timing: Timing, plain: Timing, at_most: float) -> Target:
    return Target(
        f"{case} over plain (in CPU time {timing.cpu / plain.cpu:.3g})", timing.wall / plain.wall, at_most
    )
