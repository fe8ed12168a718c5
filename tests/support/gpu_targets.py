"""A component of small CUDA files, with the nvcc targets that a test gives it."""

import re
import subprocess

from support.binaries import NVIDIA_TOOLS, cuobjdump_archs
from support.builds import Builds

# Its code depends on the GPU, and its names on the file's path, as do those of real kernels.
KERNEL = """\
#include "value.h"
namespace {
__device__ int counter = 3;
__global__ void fill(float* out) { out[threadIdx.x] = __sinf(out[1]) * VALUE + atomicAdd(&counter, 1); }
}
void start(float* out) { fill<<<1, 32>>>(out); }
"""

COMPILE = """\
for file in *.cu; do
  "$WHEELHOUSE_LAUNCHER" nvcc $TARGETS -c "$file" -o "$file.o"
  [ -z "${PLAIN:-}" ] || "$CUDA_HOME/bin/nvcc" $PLAIN -c "$file" -o "$KEEP/plain-$file.o"
  cp "$file.o" "$KEEP"
done
"""


def gencode(*gpus):
    return " ".join(f"-gencode arch=compute_{gpu},code=sm_{gpu}" for gpu in gpus)


def cached_steps(log):
    """The hits and the runs of nvcc's front end, and then of its assembler."""
    found = re.search(r"(\d+) of (\d+) runs of nvcc's front end, (\d+) of (\d+) of its assembler", log)
    return found and tuple(map(int, found.groups()))


class Kernels(Builds):
    def __init__(self, wheelhouse):
        super().__init__(wheelhouse)
        self.kept = self.folder.parent / "objects"
        self.kept.mkdir()
        self.commit({"a.cu": KERNEL, "value.h": "#define VALUE 2\n"})
        self.builder(COMPILE, requires_cuda=True, verify_wheel_archs=False, max_jobs=1)

    def commit(self, files):
        for name, text in files.items():
            (self.upstream.folder / name).write_text(text)
        self.upstream.commit("first")

    def aim(self, targets, plain="", **fields):
        """With `plain`, the builder also runs nvcc itself, for those targets."""
        self.change(extra_env={"TARGETS": targets, "PLAIN": plain, "KEEP": str(self.kept)}, **fields)

    def compile(self, targets, *arguments, plain="", env=None, **fields):
        self.aim(targets, plain, **fields)
        return self.build(*arguments, env=env).stderr

    def archs(self):
        """The object's machine code, and its PTX."""
        return cuobjdump_archs(self.kept / "a.cu.o")

    def disassembly(self, name="a.cu.o"):
        command = [
            NVIDIA_TOOLS / "cuobjdump",
            "--dump-sass",
            "--dump-ptx",
            "--dump-resource-usage",
            self.kept / name,
        ]
        text = subprocess.check_output(command, text=True, env={"PATH": str(NVIDIA_TOOLS)})
        assert "EXIT" in text
        # nvcc orders the GPUs by how they were named.
        return sorted(part.strip() for part in text.split("\nFatbin "))
