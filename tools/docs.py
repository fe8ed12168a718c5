"""Writes the parts of docs/ that come from the program: five reference pages and the JSON Schema."""

import argparse
import itertools
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

PROGRAM = Path(os.environ.get("WHEELHOUSE_PROGRAM", "build/bin/wheelhouse"))
REFERENCE = Path("docs/reference")
SCHEMA_FILE = Path("docs/versions.schema.json")
MARKER = "<!-- ./dev docs writes the rest of this page from the program. -->\n"
EVERYWHERE = ("--config FILE", "--verbose", "--quiet", "--help")
LABELS = {"gpus": "GPUs", "fix": "What to do"}

# As `wheelhouse explain --json` prints it.
Entry = dict[str, Any]


def output_of(*arguments: str) -> str:
    return subprocess.check_output([PROGRAM, *arguments], text=True)


def rows_under(heading: str, help_text: str) -> list[tuple[str, str]]:
    section = help_text.partition(f"\n{heading}:\n")[2].partition("\n\n")[0]
    return re.findall(r"^  (.+?)  +(.+)$", section, re.MULTILINE)


def as_markdown(text: str) -> str:
    """Outside code, a terminal's text has characters that Markdown would take for its own."""
    return re.sub(r"(`[^`]*`)|[*<\[]", lambda found: found[1] or "\\" + found[0], text)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in (headings, *rows)]
    heading, *body = (f"| {line} |\n" for line in lines)
    return heading + "|---" * len(headings) + "|\n" + "".join(body)


def section_of(command: str) -> str:
    text = output_of("help", command)
    usage = text.partition("Usage: ")[2].partition("\n")[0]
    rows = rows_under("Arguments", text) + rows_under("Options", text)
    own = [(f"`{name}`", meaning) for name, meaning in rows if name not in EVERYWHERE]
    examples = re.sub(r"(?m)^  ", "", text.partition("\nExamples:\n")[2])
    parts = [f"### {command}\n", f"    {usage}\n", table(("Argument", "Meaning"), own) if own else ""]
    return "\n".join([*filter(None, parts), f"```sh\n{examples}```\n"])


def commands() -> list[str]:
    text = output_of("--help")
    parts = []
    for heading in ("Commands", "Steps of the generated workflows and Slurm jobs"):
        rows = rows_under(heading, text)
        links = [(f"[`{name}`](#{name})", summary) for name, summary in rows]
        title = "For people" if heading == "Commands" else heading
        parts += [f"## {title}\n", table(("Command", "Does"), links)]
        parts += [section_of(name) for name, _ in rows]
    return parts


def as_table(entries: list[Entry]) -> str:
    rows = [
        (
            ", ".join(f"`{name}`" for name in entry["name"].split(", ")),
            as_markdown(entry["meaning"]),
            as_markdown(entry["details"].get("default", "")),
        )
        for entry in entries
    ]
    columns = 3 if any(row[2] for row in rows) else 2
    return table(("Name", "Meaning", "Default")[:columns], [row[:columns] for row in rows])


def with_headings(entries: list[Entry]) -> str:
    """Messages link to these entries, so each needs an anchor."""
    return "\n".join(
        f"### {entry['name']}\n\n{as_markdown(entry['meaning'])}\n\n"
        + "".join(
            f"- **{LABELS.get(label, label.capitalize())}:** {as_markdown(text)}\n"
            for label, text in entry["details"].items()
        )
        for entry in entries
    )


def explained(kind: str, layout: Callable[[list[Entry]], str]) -> list[str]:
    entries = [entry for entry in json.loads(output_of("explain", "--json")) if entry["kind"] == kind]
    sections = itertools.groupby(entries, key=lambda entry: entry["section"])
    return [f"## {section}\n\n{layout(list(group))}" for section, group in sections]


def generated_files() -> dict[Path, str]:
    pages = {
        REFERENCE / "commands.md": commands(),
        REFERENCE / "keys.md": explained("key", as_table),
        REFERENCE / "variables.md": explained("variable", as_table),
        REFERENCE / "codes.md": explained("code", with_headings),
        REFERENCE / "recipes.md": explained("recipe", with_headings),
    }
    return {SCHEMA_FILE: output_of("schema")} | {
        page: "\n".join([page.read_text().partition(MARKER)[0] + MARKER, *parts])
        for page, parts in pages.items()
    }


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev docs", description=__doc__)
    parser.add_argument(
        "--check", action="store_true", help="write nothing, and fail if a file is out of date"
    )
    check = parser.parse_args().check
    wanted = generated_files()
    stale = [file for file, text in wanted.items() if not file.exists() or file.read_text() != text]
    for file in stale:
        if not check:
            file.write_text(wanted[file])
        print(f"{file} is out of date; run ./dev docs" if check else f"wrote {file}")
    return 1 if check and stale else 0


if __name__ == "__main__":
    sys.exit(main())
