"""Installs packages of conda-forge with py-rattler: PREFIX CACHE SPEC...

It runs under whichever Python the machine has, from 3.8 on.
"""

from __future__ import annotations

import asyncio
import os
import re
import signal
import sys
from pathlib import Path
from typing import Any

import rattler
import yaml

CHANNEL = "conda-forge"
PATIENCE_SECONDS = 180


def settings_files() -> list[Path]:
    """Later ones win, as with conda and mamba."""
    variables = {name: value for name, value in os.environ.items() if value}
    folders: list[str | Path | None] = [
        "/etc/conda",
        Path(variables["CONDA_EXE"]).parent.parent if "CONDA_EXE" in variables else None,
        variables.get("MAMBA_ROOT_PREFIX"),
        Path(variables.get("XDG_CONFIG_HOME", Path.home() / ".config")) / "conda",
        Path.home() / ".conda",
        Path.home(),
        variables.get("CONDA_PREFIX"),
    ]
    files: list[Path] = []
    for folder in map(Path, filter(None, folders)):
        files += [
            folder / ".condarc",
            folder / "condarc",
            *sorted(folder.glob("condarc.d/*.y*ml")),
            folder / ".mambarc",
        ]
    return files + [Path(variables[name]) for name in ("CONDARC", "MAMBARC") if name in variables]


def read_settings() -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for file in settings_files():
        if os.path.isfile(file):
            with file.open("rb") as stream:
                own = yaml.safe_load(stream) or {}
            if not isinstance(own, dict):
                sys.exit(f"{file} must be a map of `key: value` lines")
            settings.update({key: value for key, value in own.items() if value})
    for key in ("channel_alias", "ssl_verify"):
        variables = [os.environ.get(f"{tool}_{key.upper()}") for tool in ("CONDA", "MAMBA")]
        settings[key] = next(filter(None, variables), settings.get(key))
    return settings


def channel_address(settings: dict[str, Any]) -> str:
    """The most specific setting wins. The bare name leaves the address to rattler."""
    parents = [settings.get("custom_channels", {}).get(CHANNEL), settings["channel_alias"]]
    addresses = [
        *settings.get("mirrored_channels", {}).get(CHANNEL, []),
        *(url for url in settings.get("channels", []) if url.rstrip("/").endswith(f"/{CHANNEL}")),
        *(f"{parent.rstrip('/')}/{CHANNEL}" for parent in parents if parent),
        CHANNEL,
    ]
    return os.path.expandvars(str(addresses[0]))


def adopt_network_settings(settings: dict[str, Any]) -> None:
    for scheme in ("http", "https"):
        if proxy := settings.get("proxy_servers", {}).get(scheme):
            os.environ[f"{scheme}_proxy"] = os.environ[f"{scheme.upper()}_PROXY"] = proxy
    if os.path.isfile(certificates := os.path.expanduser(str(settings["ssl_verify"]))):
        os.environ["SSL_CERT_FILE"] = certificates


class DownloadProgress(rattler.InstallerReporter):  # type: ignore[misc]
    """Prints a line for each percent, in the form that wheelhouse shows."""

    def __init__(self, total: int) -> None:
        self.total = max(total, 1)
        self.received: list[int] = []
        self.percent = -1

    def on_download_start(self, cache_entry: int) -> int:
        self.received.append(0)
        return len(self.received) - 1

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        signal.alarm(PATIENCE_SECONDS)
        self.received[download_idx] = progress
        self.show(min(100, 100 * sum(self.received) // self.total))

    def show(self, percent: int) -> None:
        if percent > self.percent:
            self.percent = percent
            print(f"[{percent:3}%] of {self.total / 1e6:.0f} MB", flush=True)

    def on_link_complete(self, index: int) -> None:
        signal.alarm(PATIENCE_SECONDS)


def give_up(*_: object) -> None:
    print(f"nothing has arrived for {PATIENCE_SECONDS} seconds", file=sys.stderr, flush=True)
    os._exit(1)


async def install(prefix: Path, cache: Path, specs: list[str]) -> None:
    settings = read_settings()
    adopt_network_settings(settings)
    client = rattler.Client.default_client()
    records = await rattler.solve(
        [channel_address(settings)],
        specs,
        gateway=rattler.Gateway(cache_dir=cache / "repodata", client=client),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    progress = DownloadProgress(sum(record.size or 0 for record in records))
    await rattler.install(records, prefix, cache_dir=cache / "pkgs", client=client, reporter=progress)
    if progress.received:
        # What an earlier try had downloaded was not counted.
        progress.show(100)


def main() -> int:
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(PATIENCE_SECONDS)
    try:
        asyncio.run(install(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
    except Exception as error:
        # A mirror's address may hold a password or a token.
        print(re.sub(r"(?<=://)[^/\s]*@|/t/[^/\s]+", "", str(error)), file=sys.stderr, flush=True)
        return 1
    return 0


if __name__ == "__main__":
    # rattler's threads can crash a Python that is shutting down.
    os._exit(main())
