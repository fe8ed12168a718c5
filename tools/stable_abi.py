"""Writes the audit's table of Python's stable ABI. Run it with `uv run --no-project --with abi3info`."""

import itertools
import textwrap
from pathlib import Path

import abi3info

TABLE = Path(__file__).resolve().parents[1] / "orchestrator/audit/stable_abi.txt"


def main() -> None:
    members = [*abi3info.FUNCTIONS.values(), *abi3info.DATAS.values()]
    symbols = sorted((member.added.minor, member.symbol.name) for member in members)
    lines = ["# The symbols that each Python added to its stable ABI. tools/stable_abi.py writes this file."]
    for minor, added in itertools.groupby(symbols, key=lambda symbol: symbol[0]):
        lines += [f"3.{minor}", *textwrap.wrap(" ".join(name for _, name in added), 110)]
    TABLE.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
