"""Which declared vendor this host belongs to, if any, and why."""

from dataclasses import dataclass

import torch
from verl.plugin.platform import PlatformRegistry

from verl_platforms import smi
from verl_platforms.declaration import Vendor

NVIDIA_SMI = "nvidia-smi"


@dataclass(frozen=True)
class Detection:
    vendor: Vendor | None
    reason: str


def declared_vendors() -> list[Vendor]:
    platforms = map(PlatformRegistry.get, PlatformRegistry.registered_names())
    return [vendor for each in platforms if isinstance(vendor := getattr(each, "vendor", None), Vendor)]


def detect() -> Detection:
    if torch.version.hip is not None:
        return Detection(None, "torch is built for ROCm")
    if hasattr(torch, "npu"):
        return Detection(None, "torch_npu is loaded")

    # On most hosts nothing is left after this, so no program runs and no runtime is imported.
    candidates = [vendor for vendor in declared_vendors() if _leaves_a_sign(vendor)]
    if not candidates:
        return Detection(None, "no other vendor's SMI program or runtime is installed")

    outcomes = smi.run([*(vendor.smi for vendor in candidates if vendor.smi), NVIDIA_SMI])
    working = [vendor for vendor in candidates if outcomes.get(vendor.smi) == smi.WORKS]
    if outcomes[NVIDIA_SMI] == smi.WORKS:
        return _beside_nvidia(candidates, working)
    if found := _by_strongest_sign(candidates, working):
        return found
    return Detection(None, "; ".join(f"{command} {outcome}" for command, outcome in outcomes.items()))


def _leaves_a_sign(vendor: Vendor) -> bool:
    if vendor.is_installed() or (vendor.smi and smi.find(vendor.smi)):
        return True
    return not vendor.extension and _sees_own_device(vendor)


def _sees_own_device(vendor: Vendor) -> bool:
    """A device of torch.cuda could be anybody's, and every host has a CPU."""
    return vendor.device not in ("cuda", "cpu") and vendor.sees_device()


def _beside_nvidia(candidates: list[Vendor], working: list[Vendor]) -> Detection:
    """nvidia-smi may be a vendor's shim, or answer for a card that the vendor's torch cannot drive."""
    for vendor in candidates:
        if vendor.is_torch_build() and (vendor in working or _sees_own_device(vendor)):
            return Detection(vendor, f"nvidia-smi works too, but torch {torch.__version__} is this vendor's")
    return Detection(None, "nvidia-smi works")


def _by_strongest_sign(candidates: list[Vendor], working: list[Vendor]) -> Detection | None:
    # torch has room for one extension, so the likeliest is loaded first.
    for vendor in (*working, *candidates):
        if _sees_own_device(vendor):
            return Detection(vendor, f"torch.{vendor.device} sees a device")
    for vendor in working:
        if vendor.is_installed():
            return Detection(vendor, f"{vendor.smi} works, and the vendor's runtime is installed")

    # A container may have NVIDIA's GPUs and no nvidia-smi. The weaker signs must not take it.
    sees_cuda = torch.cuda.is_available()
    for vendor in working:
        if vendor.device == "cuda" or not sees_cuda:
            return Detection(vendor, f"{vendor.smi} works, and nvidia-smi does not")
    # A head node has neither a device nor a driver, but must agree with its workers.
    for vendor in candidates:
        if vendor.is_torch_build():
            return Detection(vendor, f"torch {torch.__version__} is this vendor's")
        if not sees_cuda and vendor.is_installed() and vendor.runtime_problem() is None:
            return Detection(vendor, f"{vendor.extension} is installed, and no other hardware was found")
    return None
