"""Runs every linter on the files that git knows or would add."""

import argparse
import subprocess
import sys
from pathlib import Path

from tidy import run_clang_tidy

TOOLS = Path(sys.executable).parent


def project_files() -> list[Path]:
    listing = subprocess.check_output(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"])
    return sorted(path for name in listing.decode().split("\0") if (path := Path(name)).is_file())


def is_shell_script(path: Path) -> bool:
    return path.suffix in {".sh", ".bash"} or path.read_bytes().startswith(b"#!/usr/bin/env bash")


def run(tool: str, arguments: list[str], files: list[Path]) -> bool:
    if not files:
        return True
    print(f"lint: {tool} {arguments[0]}, {len(files)} files", file=sys.stderr)
    return subprocess.run([TOOLS / tool, *arguments, *files], check=False).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    parser.add_argument("--fix", action="store_true", help="reformat instead of complaining")
    parser.add_argument("paths", nargs="*", type=Path, help="look only at these files and folders")
    options = parser.parse_args()

    files = project_files()
    if options.paths:
        files = [path for path in files if any(path.is_relative_to(chosen) for chosen in options.paths)]
    native = [path for path in files if path.suffix in {".c", ".cpp", ".hpp", ".cu", ".cuh"}]
    python = [path for path in files if path.suffix in {".py", ".pyi"}]
    # A recipe's usage.py is a test of its package.
    typed = [path for path in python if not {"tests", "recipes"} & set(path.parts)]

    results = [
        run("clang-format", ["-i"] if options.fix else ["--dry-run", "--Werror"], native),
        run("ruff", ["format", "--quiet"] + ([] if options.fix else ["--diff"]), python),
        run("ruff", ["check", "--quiet"] + (["--fix"] if options.fix else []), python),
        run("mypy", ["--no-error-summary"], typed),
        run("shellcheck", ["--external-sources"], [path for path in files if is_shell_script(path)]),
        run_clang_tidy(TOOLS / "clang-tidy", [path for path in native if path.suffix == ".cpp"]),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
