"""This repository's own components and builders, with the source that a test gives them."""

import json
import shutil
import zipfile

import yaml

from support.binaries import cuobjdump_archs
from support.program import ROOT
from support.repository import target
from support.wheels import make_wheel

SHIPPED = yaml.safe_load((ROOT / "versions.yaml").read_text())["components"]


def use_component(wheelhouse, name, **changes):
    """Writes a repository with one row: the component's x86_64 entry, for this machine's CPU and Python."""
    shutil.copytree(ROOT / "build_scripts", wheelhouse.folder / "build_scripts", dirs_exist_ok=True)
    left_out = ("url", "arch_overrides", "arches", "python_versions", "runs_on", "shards")
    if "torch_cuda_arch_list" in changes:
        left_out += ("ptx_from",)
    entry = {key: value for key, value in SHIPPED[name].items() if key not in left_out}
    changes["extra_env"] = entry.get("extra_env", {}) | changes.get("extra_env", {})
    # Any Python builds a portable row, but the row's own must be one that its wheels support.
    row = target(python=SHIPPED[name]["python_versions"][0]) if entry.get("portable") else target()
    config = {"build_matrix": [row], "components": {name: entry | changes}}
    wheelhouse.write("versions.yaml", json.dumps(config, indent=2))


def published(wheelhouse):
    """The store's wheels, by file name."""
    return {wheel.name: wheel for wheel in (wheelhouse.folder / ".wheelhouse/store").glob("*/*.whl")}


def offer_wheel(index, name, version, **options):
    """Adds a wheel to a folder that is an index when served with listings, or through a file:// URL."""
    wheel = make_wheel(index / name, name, version, **options)
    links = "".join(f'<a href="{path.name}">{path.name}</a>\n' for path in wheel.parent.glob("*.whl"))
    (wheel.parent / "index.html").write_text(links)
    return wheel


def compiled_for(wheel, folder):
    """The targets of the machine code in the wheel's one library, as NVIDIA's cuobjdump lists them."""
    with zipfile.ZipFile(wheel) as archive:
        [library] = [name for name in archive.namelist() if name.endswith(".so")]
        return cuobjdump_archs(archive.extract(library, folder))[0]
