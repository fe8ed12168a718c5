"""flash-attention, cut down to some of its CUDA files."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from bench.source_build import PIP_WHEEL, PYTHONS, SourceBuild

SWITCHES = os.environ.get("BENCH_DISABLE", "DROPOUT ALIBI SOFTCAP UNEVEN_K").split()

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


class FlashAttention(SourceBuild):
    def __init__(self, scratch: Path, gpus: str, files: int) -> None:
        files = int(os.environ.get("BENCH_FILES", files))
        flags = " ".join(f"-DFLASHATTENTION_DISABLE_{feature}" for feature in SWITCHES)
        print(f"{files} CUDA files for {gpus}, Python {' then '.join(PYTHONS)}")
        print(f"further nvcc flags: {flags or 'none'}", flush=True)
        # Without the first, setup.py would download a wheel.
        variables = {"FLASH_ATTENTION_FORCE_BUILD": "TRUE", "NVCC_THREADS": "1", "NVCC_APPEND_FLAGS": flags}
        super().__init__(scratch, "flash-attn", "2.8.3", gpus, variables)
        self.cut_down(files)
        self.configure(gpus)

    def configure(self, gpus: str, **keys: object) -> None:
        self.variables["FLASH_ATTN_CUDA_ARCHS"] = gpus.replace(".", "")
        super().configure(gpus, **keys)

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
        del self.entry["sdist"]
        self.entry |= {"url": self.source.as_uri(), "ref": "main"}
        # With a .git folder, setup.py would ask git for the submodules that the sdist already holds.
        self.use_builder(f"rm -rf .git\n{PIP_WHEEL}")

    def git(self, *arguments: str) -> None:
        identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
        subprocess.run(["git", *identity, *arguments], cwd=self.source, check=True)

    def commit(self) -> None:
        self.git("add", "--force", ".")
        self.git("commit", "--quiet", "--message", "Change")
