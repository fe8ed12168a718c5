"""Fills a folder, laid out as a package index, with wheels of what a row needs and its environment lacks.

It runs in the row's environment and its source folder. The arguments are the index and a request in JSON.
"""

import email
import hashlib
import html
import importlib
import importlib.metadata
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

INCOMPLETE = 3
# The row's environment has them, and an isolated build or the import check does not.
BUILD_TOOLS = ("ninja", "packaging", "setuptools", "wheel")
INSTALL_COMMAND = re.compile(
    r"^[^#\n]*?\b(?:install_build_requirements|pip3? install)[ \t]+(.*)", re.MULTILINE
)
INDEX_OPTIONS = (
    "-i",
    "--index-url",
    "--extra-index-url",
    "-f",
    "--find-links",
    "--only-binary",
    "--no-binary",
)
FILE_OPTIONS = ("-r", "--requirement")
IGNORED_OPTIONS = ("-c", "--constraint", "-e", "--editable", "-t", "--target", "--prefix", "--python", "-C")
FLAGS = ("--no-deps", "--pre", "--upgrade", "-U", "--no-build-isolation")


class PipError(Exception):
    pass


@dataclass
class Wanted:
    """The arguments of one `pip install`."""

    requirements: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    index_options: list[str] = field(default_factory=list)


def project_name(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()


def without(requirements: Iterable[str], projects: Iterable[str]) -> list[str]:
    names = {project_name(project) for project in projects}
    return [each for each in requirements if project_name(each) not in names]


def command_words(line: str) -> Iterator[str]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        for word in lexer:
            if not word.strip("();<>|&"):
                return
            yield word
    except ValueError:
        # A quotation that goes on in the next line.
        return


def read_command(line: str) -> Wanted:
    """Leaves out the words that only running the script would settle, and the project's own folders."""
    wanted, words = Wanted(), command_words(line)
    for word in words:
        name, equals, value = word.partition("=")
        if name in INDEX_OPTIONS + FILE_OPTIONS + IGNORED_OPTIONS:
            value = value if equals else next(words, "$")
            if "$" not in value and name not in IGNORED_OPTIONS:
                (wanted.requirements if name in FILE_OPTIONS else wanted.index_options).extend([name, value])
        elif word in FLAGS:
            wanted.flags.append(word)
        elif word[:1].isalnum() and not word.isdigit() and not re.search(r"[$`/]", word):
            wanted.requirements.append(word)
    return wanted


def read_pyproject() -> Any:
    toml = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "pip._vendor.tomli")
    try:
        return toml.loads(Path("pyproject.toml").read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}


def declared_dependencies(pyproject: Any) -> list[str]:
    if Path("PKG-INFO").is_file():
        listed = email.message_from_bytes(Path("PKG-INFO").read_bytes()).get_all("Requires-Dist")
        if listed:
            return [each for each in map(str, listed) if not re.search(r";.*\bextra\b", each)]
    return list(pyproject.get("project", {}).get("dependencies", []))


def pip(*arguments: str) -> str:
    result = subprocess.run(
        [sys.executable, "-m", "pip", *arguments], capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        raise PipError("\n".join(result.stderr.strip().splitlines()[-5:]))
    return result.stdout


class Index:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        (folder / ".done").mkdir(parents=True, exist_ok=True)

    def add(self, wheel: Path) -> None:
        """Builds on other machines may be reading, so each file appears whole."""
        project = self.folder / project_name(wheel.name.partition("-")[0])
        project.mkdir(exist_ok=True)
        partial = project / ".partial"
        if not (project / wheel.name).exists():
            shutil.copyfile(wheel, partial)
            os.replace(partial, project / wheel.name)
        names = sorted(each.name for each in project.glob("*.whl"))
        links = "".join(f'<a href="{quote(name)}">{html.escape(name)}</a>\n' for name in names)
        partial.write_text("<!DOCTYPE html>\n" + links)
        os.replace(partial, project / "index.html")

    def download(self, pins: list[str], options: list[str]) -> None:
        marks = {
            pin: self.folder
            / ".done"
            / hashlib.sha256(repr((pin, options, sys.version)).encode()).hexdigest()
            for pin in pins
        }
        if missing := [pin for pin in pins if not marks[pin].exists()]:
            with tempfile.TemporaryDirectory() as folder:
                pip("wheel", "--quiet", "--no-deps", "--wheel-dir", folder, *options, *missing)
                for wheel in Path(folder).iterdir():
                    self.add(wheel)
            for pin in missing:
                marks[pin].touch()

    def fetch(self, wanted: Wanted) -> None:
        if not wanted.requirements:
            return
        # Naming it keeps another requirement from bringing a torch of its own.
        torch = [f"torch==={each.version}" for each in importlib.metadata.distributions(name="torch")]
        options = [*wanted.flags, *wanted.index_options]
        report = pip(
            "install", "--quiet", "--dry-run", "--report", "-", *options, *wanted.requirements, *torch
        )
        chosen = [each["metadata"] for each in json.loads(report)["install"] if not each["is_direct"]]
        isolation = [flag for flag in wanted.flags if flag == "--no-build-isolation"]
        self.download(
            [f"{each['name']}=={each['version']}" for each in chosen], wanted.index_options + isolation
        )


def likely_needs(request: Any) -> Iterator[Wanted]:
    """A failure to get one of these is only a warning, as the build may never ask for it."""
    only_wheels = ["--only-binary", ":all:"]
    if "wheels" in request:
        yield Wanted(request["wheels"], index_options=[] if request["may_compile"] else only_wheels)
        return
    for script in request["scripts"]:
        text = Path(script).read_text(errors="replace").replace("\\\n", " ")
        yield from map(read_command, INSTALL_COMMAND.findall(text))
    pyproject = read_pyproject()
    supplied = ["torch", *request["own_packages"]]
    yield Wanted(without(pyproject.get("build-system", {}).get("requires", []), supplied))
    if request["with_dependencies"]:
        yield Wanted(without(declared_dependencies(pyproject), supplied), index_options=only_wheels)


def main() -> int:
    index, request = Index(Path(sys.argv[1])), json.loads(sys.argv[2])
    try:
        index.download([f"{tool}=={importlib.metadata.version(tool)}" for tool in BUILD_TOOLS], [])
        index.fetch(Wanted(request.get("requirements", [])))
    except PipError as error:
        print(error, file=sys.stderr)
        return 1
    status = 0
    for wanted in likely_needs(request):
        try:
            index.fetch(wanted)
        except PipError as error:
            print(error, file=sys.stderr)
            status = INCOMPLETE
    return status


if __name__ == "__main__":
    sys.exit(main())
