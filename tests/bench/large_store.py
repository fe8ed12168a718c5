"""A repository of many rows, with the store and the finished builds that years of use would leave."""

import hashlib
import itertools
import json
from pathlib import Path

from support.repository import Upstream, sha256, wheel_member
from support.wheels import make_wheel

STACKS = [("12.6", "2.8"), ("12.8", "2.9"), ("12.9", "2.10"), ("13.0", "2.11"), ("13.0", "2.12")]
MATRIX = [
    {"arch": arch, "python": python, "cuda": cuda, "torch": f"{torch}.0"}
    for (cuda, torch), arch, python in itertools.product(
        STACKS, ["x86_64", "aarch64"], ["3.10", "3.11", "3.12", "3.13"]
    )
]
PUBLISHED_BUILDS = 8
TIME = "2026-01-01T00:00:00Z"


class LargeStore:
    """Every component is a submodule. Each row has its published builds, and a newer one to publish."""

    def __init__(self, folder: Path, components: int) -> None:
        self.folder = folder
        self.store = folder / ".wheelhouse/store"
        self.upstream = Upstream(folder / "upstream")
        commits = [self.upstream.commit(str(number)) for number in range(PUBLISHED_BUILDS + 1)]
        names = [f"package{number}" for number in range(components)]
        self.write_repository(names)
        for name, target in itertools.product(names, MATRIX):
            for serial, commit in enumerate(commits[:-1], 1):
                self.add_published(name, target, commit, serial)
            self.add_built(name, target, commits[-1])

    def write_repository(self, names: list[str]) -> None:
        (self.folder / "build_scripts").mkdir()
        (self.folder / "build_scripts/plain.sh").write_text("pip wheel . --wheel-dir dist\n")
        entries = {name: {"path": name, "ref": "main", "builder": "plain"} for name in names}
        (self.folder / "versions.yaml").write_text(
            json.dumps({"build_matrix": MATRIX, "components": entries})
        )
        url = self.upstream.folder.as_uri()
        sections = [f'[submodule "{name}"]\npath = {name}\nurl = {url}\n' for name in names]
        (self.folder / ".gitmodules").write_text("".join(sections))

    def add_published(self, name: str, target: dict[str, str], commit: str, serial: int) -> None:
        tag = f"{name}-main" + ("" if target["python"] == "3.12" else f"-py{target['python']}")
        version = f"1.{serial}+torch{target['torch']}"
        record, metadata = self.build(name, target, commit, version, self.store / tag)
        [wheel] = record["wheels"]
        wheel |= {"release": tag, "upload_time": TIME}
        record |= {"serial": serial, "publish_time": TIME}
        (self.store / tag / f"{wheel['name']}.metadata").write_bytes(metadata)
        file_name = f"{place_of(target)}-{serial}-{record['fingerprint'][:12]}.record.json"
        (self.store / tag / file_name).write_text(json.dumps(record))

    def add_built(self, name: str, target: dict[str, str], commit: str) -> None:
        # The five stacks' wheels have one name, so four of them will be retagged.
        folder = self.folder / ".wheelhouse/built" / f"{name}-{place_of(target)}"
        record, _ = self.build(name, target, commit, "2.0", folder)
        (folder / "build.json").write_text(json.dumps(record))

    def build(self, name, target, commit, version, folder):
        """Writes the wheel, and returns its record as docs/reference/records.md has it, and its metadata."""
        python = "cp" + target["python"].replace(".", "")
        tag = f"{python}-{python}-linux_{target['arch']}"
        path = make_wheel(folder, name, version, tag, {f"{name}.py": f"TARGET = {target}\n"})
        metadata, digest = wheel_member(path, "METADATA").encode(), sha256(path)
        inputs = target | {"path": name, "builder": "plain", "cxx11_abi": "TRUE", "commit": commit}
        inputs["script build_scripts/plain.sh"] = sha256(self.folder / "build_scripts/plain.sh")
        hashed = "".join(f"{len(text)}:{text}" for pair in sorted(inputs.items()) for text in pair)
        wheel = dict.fromkeys(["release", "requires_python", "upload_time"]) | {
            "name": path.name,
            "sha256": digest,
            "built_sha256": digest,
            "size": path.stat().st_size,
            "metadata_sha256": hashlib.sha256(metadata).hexdigest(),
            "audit": {"ok": True, "gpu_archs": [], "ptx_archs": [], "glibc": None, "problems": []},
        }
        return target | {
            "format": 1,
            "component": name,
            "torch": target["torch"].removesuffix(".0"),
            "serial": 0,
            "fingerprint": hashlib.sha256(hashed.encode()).hexdigest(),
            "inputs": inputs,
            "ref": "main",
            "origin": self.upstream.folder.as_uri(),
            "commit": commit,
            "toolchain": {"python": target["python"]},
            "build_time": TIME,
            "publish_time": None,
            "stacks": [{"cuda": cuda, "torch": torch} for cuda, torch in STACKS],
            "wheels": [wheel],
            "import_check": {"modules": [], "driver": None},
        }, metadata


def place_of(target: dict[str, str]) -> str:
    cuda, torch = target["cuda"].replace(".", ""), target["torch"].removesuffix(".0")
    return f"{target['arch']}-py{target['python']}-cu{cuda}-torch{torch}"
