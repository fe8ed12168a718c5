"""Writes the parts of docs/ that come from the program: the commands' reference and the JSON Schema."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

PROGRAM = Path(os.environ.get("WHEELHOUSE_PROGRAM", "build/bin/wheelhouse"))
COMMANDS_PAGE = Path("docs/commands.md")
SCHEMA_FILE = Path("docs/versions.schema.json")
MARKER = "<!-- ./dev docs writes the rest of this page from the program's help. -->\n"
EVERYWHERE = ("--config FILE", "--verbose", "--quiet", "--help")


def output_of(*arguments: str) -> str:
    return subprocess.check_output([PROGRAM, *arguments], text=True)


def rows_under(heading: str, help_text: str) -> list[tuple[str, str]]:
    section = help_text.partition(f"\n{heading}:\n")[2].partition("\n\n")[0]
    return re.findall(r"^  (.+?)  +(.+)$", section, re.MULTILINE)


def table(headings: tuple[str, str], rows: list[tuple[str, str]]) -> str:
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in rows]
    return "| {} | {} |\n|---|---|\n".format(*headings) + "".join(f"| {line} |\n" for line in lines)


def section_of(command: str) -> str:
    text = output_of("help", command)
    usage = text.partition("Usage: ")[2].partition("\n")[0]
    rows = rows_under("Arguments", text) + rows_under("Options", text)
    own = [(f"`{name}`", meaning) for name, meaning in rows if name not in EVERYWHERE]
    examples = re.sub(r"(?m)^  ", "", text.partition("\nExamples:\n")[2])
    parts = [f"### {command}\n", f"    {usage}\n", table(("Argument", "Meaning"), own) if own else ""]
    return "\n".join([*filter(None, parts), f"```sh\n{examples}```\n"])


def commands_page() -> str:
    text = output_of("--help")
    parts = [COMMANDS_PAGE.read_text().partition(MARKER)[0] + MARKER]
    for heading in ("Commands", "Steps of the generated workflows"):
        commands = rows_under(heading, text)
        links = [(f"[`{name}`](#{name})", summary) for name, summary in commands]
        parts += [f"## {heading}\n", table(("Command", "Does"), links)]
        parts += [section_of(name) for name, _ in commands]
    return "\n".join(parts)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev docs", description=__doc__)
    parser.add_argument(
        "--check", action="store_true", help="write nothing, and fail if a file is out of date"
    )
    check = parser.parse_args().check
    wanted = {COMMANDS_PAGE: commands_page(), SCHEMA_FILE: output_of("schema")}
    stale = [file for file, text in wanted.items() if not file.exists() or file.read_text() != text]
    for file in stale:
        if not check:
            file.write_text(wanted[file])
        print(f"{file} is out of date; run ./dev docs" if check else f"wrote {file}")
    return 1 if check and stale else 0


if __name__ == "__main__":
    sys.exit(main())
