"""The facts that tell one vendor from another, and what they say about this process."""

import functools
import importlib
import importlib.util
from dataclasses import dataclass
from types import ModuleType

import torch

from verl_platforms.log import describe, warning_on_failure


@dataclass(frozen=True, kw_only=True)
class Vendor:
    name: str
    """For VERL_PLATFORM."""
    device: str
    """torch's device type. `torch.<device>` is the runtime."""
    backend: str
    """For torch.distributed."""
    mask_variable: str
    """Lists the devices that a process may use."""
    engine_vendor: str = ""
    """The vendor half of verl's engine key, where it is not `name`."""
    extension: str = ""
    """The module whose import adds `torch.<device>`."""
    torch_build: str = ""
    """Marks the vendor's own torch: a word after the + of its version, or an attribute of torch.version."""
    smi: str = ""
    """A command that exits with 0 on a host that has the hardware."""
    ray_masks: tuple[str, ...] = ()
    """The variables that Ray sets for these devices, where they are not just `mask_variable`."""
    ipc: bool = True
    """Whether processes can share device memory."""
    stronger_mask: str = ""
    """A variable that the runtime obeys instead of `mask_variable`, when it is set."""
    ray_resource: str = ""
    """Ray's own resource for these devices, which serves on a cluster that declares no GPU."""
    own_builds: tuple[str, ...] = ()
    """Packages that work only in the vendor's build, which has the device type after the + of its version."""

    def is_torch_build(self) -> bool:
        label = str(torch.__version__).partition("+")[2].lower()
        mark = self.torch_build
        return bool(mark and (mark in label or getattr(torch.version, mark, None)))

    def is_installed(self) -> bool:
        """Whether the vendor's extension or torch is here. Imports nothing."""
        if self.extension:
            return hasattr(torch, self.device) or importlib.util.find_spec(self.extension) is not None
        return self.is_torch_build()

    def runtime_problem(self) -> str | None:
        """Loads the runtime, and says why if it cannot."""
        if hasattr(torch, self.device):
            return None
        if self.extension and (error := _import_error(self.extension)):
            return f"{self.extension} cannot be imported ({describe(error)})"
        return None if hasattr(torch, self.device) else f"this torch has no torch.{self.device}"

    def runtime(self) -> ModuleType:
        if problem := self.runtime_problem():
            raise RuntimeError(f"platform {self.name}: {problem}; install the vendor's torch packages")
        module: ModuleType = getattr(torch, self.device)
        return module

    def sees_device(self) -> bool:
        # Some runtimes raise on a host with no driver, such as a cluster's head node.
        with warning_on_failure(f"ask torch.{self.device} for a device"):
            return self.runtime_problem() is None and bool(self.runtime().is_available())
        return False


@functools.cache
def _import_error(module: str) -> Exception | None:
    """Cached, as a second import of an extension that failed halfway fails with a misleading error."""
    try:
        importlib.import_module(module)
    except Exception as error:
        return error
    return None
