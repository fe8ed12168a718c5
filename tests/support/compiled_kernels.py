"""Checks of what nvcc has made of wheelhouse-ep's kernels."""

import json
import platform
import re
import subprocess
import sys
import zipfile

from support.binaries import NVIDIA_TOOLS
from support.program import PROGRAM, ROOT

ARCHITECTURES = ["sm_80", "sm_90", "sm_100"] if platform.machine() == "x86_64" else ["sm_90", "sm_100"]
MOVING_ROWS = {"StreamDispatch", "StreamCombine", "SendTokens", "UnpackRows", "ReturnRows", "ReduceTerms"}
SIGNALLING = {
    "Meet",
    "StreamDispatch",
    "StreamCombine",
    "SendTokens",
    "ReturnRows",
    "Resynchronize",
    "TakeLeave",
}
WAITING = {"Meet", "StreamDispatch", "StreamCombine", "AwaitMessages", "Resynchronize", "TakeLeave"}


def cuobjdump(library, *options):
    return subprocess.check_output(
        [NVIDIA_TOOLS / "cuobjdump", *options, library], env={"PATH": NVIDIA_TOOLS}, text=True
    )


def by_kernel(listing):
    """cuobjdump's text for each kernel, by the name of its arguments' type."""
    pieces = re.split(r"Function ?:? _ZN10wheelhouse2ep4cuda5entryINS1_\d+([A-Za-z]+?)EEEvT_", listing)
    return dict(zip(pieces[1::2], pieces[2::2], strict=True))


def check_architecture(library, architecture):
    declared = re.search(r"std::variant<([^>]+)>", (ROOT / "kernels/cuda/kernels.hpp").read_text())[1]
    usage = by_kernel(cuobjdump(library, "-arch", architecture, "--dump-resource-usage"))
    assert set(usage) == set(re.findall(r"\w+", declared))
    # A spill would be on the stack.
    assert [name for name, text in usage.items() if " STACK:0 " not in text or " LOCAL:0 " not in text] == []

    code = by_kernel(cuobjdump(library, "-arch", architecture, "--dump-sass"))
    for name in MOVING_ROWS:
        accesses = " ".join(re.findall(r"\b(LD|ST)G\.E\.128", code[name]))
        assert "LD LD LD LD" in accesses, f"{name} has few loads in flight on {architecture}"
        assert "ST" in accesses
    for name in ["StreamDispatch", "StreamCombine"]:
        assert ("UBLKCP" in code[name]) == (architecture != "sm_80"), (
            f"bulk copies in {name} on {architecture}"
        )
    for name in SIGNALLING:
        assert re.search(r"MEMBAR\.(ALL|SC)\.SYS", code[name]), name
        assert re.search(r"STG?\.E\.64\.STRONG\.SYS", code[name]), name
    for name in WAITING:
        # An acquire is a strong load, and then no cached line counts any more.
        assert re.search(r"LDG?\.E\.64\.STRONG\.SYS", code[name]), name
        assert "CCTL.IVALL" in code[name], name
        assert "GLOBALTIMER" in code[name], name


def check_ep_wheel(wheel, folder):
    """It has sound code for each GPU, and works without a driver."""
    zipfile.ZipFile(wheel).extractall(folder / "unpacked")
    [library] = folder.glob("unpacked/wheelhouse_ep/*.so")

    wanted = ";".join(f"{name[3:-1]}.{name[-1]}" for name in ARCHITECTURES)
    report = json.loads(subprocess.check_output([PROGRAM, "audit", "--json", "--gpu-archs", wanted, wheel]))
    assert [(each["ok"], set(each["gpu_archs"])) for each in report] == [(True, set(wanted.split(";")))]
    for architecture in ARCHITECTURES:
        check_architecture(library, architecture)

    assert "libcuda" not in subprocess.check_output(["readelf", "--dynamic", library], text=True)
    printed = subprocess.check_output(
        [sys.executable, "-m", "wheelhouse_ep"], cwd=folder / "unpacked", text=True
    )
    assert printed.count("is correct") == 2
