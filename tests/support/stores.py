"""The repository of support.repository, with its store on the stand-in for GitHub or in a bucket."""

import hashlib
import json
import shutil
import signal
import urllib.request
from dataclasses import dataclass

import pytest

from support.github import faults
from support.program import Program
from support.repository import Repository

all_stores = pytest.mark.parametrize("store_kind", ["folder", "github", "s3"])

# For a test that costs seconds.
all_stores_if_full = pytest.mark.parametrize(
    "store_kind", ["folder", *(pytest.param(kind, marks=pytest.mark.full) for kind in ("github", "s3"))]
)

STORE_COMMANDS = {"plan", "publish", "index", "up", "verify", "yank"}


@dataclass
class ProgramWithStore(Program):
    store: str

    def start(self, *arguments, **options):
        if arguments[0] in STORE_COMMANDS and "--store" not in arguments:
            arguments = (*arguments, "--store", self.store)
        return super().start(*arguments, **options)


def laid_out(files, folder):
    """A fresh copy of a remote store, laid out like a directory store."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


class S3Repository(Repository):
    def __init__(self, wheelhouse, bucket):
        self.bucket = bucket
        super().__init__(ProgramWithStore(wheelhouse.folder, wheelhouse.environment, f"{bucket.url}/store"))

    @property
    def store(self):
        return laid_out(self.bucket.files("store/"), self.folder.parent / "objects")

    def tamper(self, pattern, content):
        [path] = self.store.glob(f"*/{pattern}")
        key = f"store/{path.parent.name}/{path.name}"
        self.bucket.ask("DELETE" if content is None else "PUT", key, body=content or b"")
        return path.name


class GitHubRepository(Repository):
    def __init__(self, wheelhouse, github, name="demo"):
        self.github = github
        super().__init__(ProgramWithStore(wheelhouse.folder, wheelhouse.environment, github.store), name)

    @property
    def store(self):
        return laid_out(self.github.files(), self.folder.parent / "releases")

    def tamper(self, pattern, content):
        [path] = self.store.glob(f"*/{pattern}")
        release = self.github.release(path.parent.name)
        old = release.asset(path.name)
        release.assets.remove(old)
        if content is not None:
            self.github.add_asset(release, path.name, content, has_digest=old.has_digest)
        return path.name

    def listed(self, project="demo", tree="simple"):
        """The files of a project's page, once each link has led to the bytes that it promises."""
        files = json.loads((self.site / tree / project / "index.json").read_text())["files"]
        for file in files:
            for suffix, hashes in [("", "hashes"), (".metadata", "core-metadata")]:
                if file.get(hashes) or not suffix:
                    with urllib.request.urlopen(file["url"] + suffix) as reply:
                        assert hashlib.sha256(reply.read()).hexdigest() == file[hashes]["sha256"]
        by_name = {file["filename"]: file for file in files}
        assert len(by_name) == len(files)
        return by_name

    def check(self):
        """Indexes and verifies the store, and returns what is listed of `demo`."""
        self.run("index", "--out", self.site)
        self.run("verify", "--index", self.site)
        assert self.github.too_early == []
        return self.listed()

    def kill_at_write(self, number, *arguments, fault=faults.dropped_after_serving):
        """Runs a command, and kills it as its write of that number meets `fault`."""

        def kill(*exchange):
            process.kill()
            return fault(*exchange)

        with self.github.lock:
            self.github.at_write(number, kill)
            process = self.run.start(*arguments)
        errors = process.communicate()[1]
        with self.github.lock:
            assert process.returncode == -signal.SIGKILL, errors
