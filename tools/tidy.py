"""Runs clang-tidy, passing over each file that was clean with the same text, headers and settings.

Most of its time goes to parsing headers, so it first reads a folder's files joined as one. Only if that has
a finding, or two files have a private name in common, does it read them one by one.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
import sysconfig
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)
INCLUDE_ROOTS = [Path("kernels"), Path("orchestrator"), Path("tests"), Path("tests/cuda/emulator")]
ANY_INCLUDE = re.compile(r"^#include .*\n", re.MULTILINE)
SETTINGS = [Path(".clang-tidy"), Path("tools/requirements/lint.txt"), Path("cmake/Compiler.cmake")]
DATABASE = Path("build/tidy")
CLEAN_FILES = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "wheelhouse-dev" / "clang-tidy"


def with_project_headers(source: Path) -> set[Path]:
    found = {source}
    pending = [source]
    while pending:
        current = pending.pop()
        for name in INCLUDE.findall(current.read_text()):
            headers = {root / name for root in [current.parent, *INCLUDE_ROOTS] if (root / name).is_file()}
            pending.extend(headers - found)
            found |= headers
    return found


def marker_of(source: Path) -> Path:
    digest = hashlib.sha256()
    for path in [*SETTINGS, *sorted(with_project_headers(source))]:
        digest.update(bytes(path) + b"\0" + path.read_bytes() + b"\0")
    return CLEAN_FILES / digest.hexdigest()


def compile_commands() -> dict[Path, str]:
    """CMake's, less their files, and less the precompiled headers: clang cannot read GCC's."""
    # New files enter it only when CMake looks again.
    subprocess.run(["cmake", "--build", "build", "--target", "build.ninja"], capture_output=True, check=True)
    commands = {}
    for entry in json.loads(Path("build/compile_commands.json").read_text()):
        is_unity = "/Unity/" in entry["file"]
        for name in INCLUDE.findall(Path(entry["file"]).read_text()) if is_unity else [entry["file"]]:
            commands[Path(name)] = re.sub(r" -include \S+cmake_pch\.hxx| -o .*", "", entry["command"])
    return commands


def joined_text(sources: list[Path]) -> str:
    """Not by #include, as some checks look only at the main file."""
    text = ""
    for source in sources:
        earlier = set(ANY_INCLUDE.findall(text))
        lines = source.read_text().splitlines(keepends=True)
        text += "".join(line for line in lines if line not in earlier)
    return text


def join(sources: list[Path], commands: dict[Path, str]) -> dict[Path, list[Path]]:
    """Writes one file for each folder and command, and the database for those and for all others."""
    groups: dict[tuple[Path, str | None], list[Path]] = defaultdict(list)
    for source in sources:
        groups[source.parent, commands.get(source.absolute())].append(source)
    DATABASE.mkdir(exist_ok=True)
    units: dict[Path, list[Path]] = {}
    for index, ((folder, command), members) in enumerate(groups.items()):
        if command is None or len(members) == 1:
            units |= {member: [member] for member in members}
            continue
        unit = DATABASE / f"{folder.name}_{index}.cpp"
        unit.write_text(joined_text(members))
        units[unit] = members
        commands = commands | {unit.absolute(): command}
    entries = [
        {"directory": os.path.abspath("build"), "file": str(path), "command": f"{command} -c {path}"}
        for path, command in commands.items()
    ]
    (DATABASE / "compile_commands.json").write_text(json.dumps(entries))
    return units


def own_flags(source: Path) -> list[str]:
    """A Python extension is built by its own project, so the database lacks it."""
    if source.parts[0] != "components":
        return []
    nanobind = Path(sysconfig.get_path("purelib")) / "nanobind/include"
    return [
        "--",
        "-std=c++20",
        "-Ikernels",
        f"-isystem{nanobind}",
        f"-isystem{sysconfig.get_path('include')}",
    ]


def run_clang_tidy(program: Path, sources: list[Path]) -> bool:
    CLEAN_FILES.mkdir(parents=True, exist_ok=True)
    markers = {source: marker_of(source) for source in sources}
    changed = [source for source in sources if not markers[source].exists()]
    print(
        f"lint: clang-tidy, {len(changed)} files ({len(sources) - len(changed)} unchanged)", file=sys.stderr
    )
    units = join(changed, compile_commands())

    def findings_in(unit: Path) -> str:
        command = [str(program), "-p", str(DATABASE), "--quiet", "--extra-arg=-Wno-unknown-warning-option"]
        # libstdc++ 12 calls what it has deprecated itself. GCC still reports our own such calls.
        command.append("--extra-arg=-Wno-deprecated-declarations")
        result = subprocess.run(
            [*command, str(unit), *own_flags(unit)], capture_output=True, text=True, check=False
        )
        if result.returncode != 0:
            return result.stdout or result.stderr or f"clang-tidy ended with {result.returncode} on {unit}"
        for source in units.get(unit, [unit]):
            markers[source].touch()
        return ""

    with ThreadPoolExecutor(int(os.environ.get("JOBS", len(os.sched_getaffinity(0))))) as pool:
        findings: list[str] = []
        singly: list[Path] = []
        for (unit, members), found in zip(units.items(), pool.map(findings_in, units), strict=True):
            if found and members != [unit]:
                print(f"lint: one by one, after {found.splitlines()[0]}", file=sys.stderr)
                singly += members
            else:
                findings.append(found)
        findings += pool.map(findings_in, singly)
    print("".join(findings), end="", flush=True)
    return not any(findings)
