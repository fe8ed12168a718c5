"""`wheelhouse cache`."""

import os
import time

from support.builds import Builds
from support.extensions import Extension, function, hits


def listed(wheelhouse, *arguments):
    return {entry["kind"] for entry in wheelhouse.json("cache", *arguments, "--json")}


def test_what_no_recent_build_used_is_freed_and_made_again(wheelhouse, tmp_path):
    assert wheelhouse("cache", "info").stdout.startswith("there is 0 bytes in ")
    not_ours = tmp_path / "cache/git/my-project"
    not_ours.mkdir(parents=True)
    extension = Extension(wheelhouse)
    extension.commit({"src/a.cpp": function("a")})
    extension.build()
    entries = wheelhouse.json("cache", "info", "--json")
    assert {entry["kind"] for entry in entries} == {"git", "toolchains", "objects"}
    assert all(entry["bytes"] > 0 and not entry["in_use"] for entry in entries)
    assert listed(wheelhouse, "prune") == set()

    long_ago = time.time() - 31 * 86400
    for use in tmp_path.glob("cache/uses/compiled/*"):
        os.utime(use, (long_ago, long_ago))
    assert listed(wheelhouse, "prune", "--dry-run") == listed(wheelhouse, "prune") == {"objects"}
    assert listed(wheelhouse, "info") == {"git", "toolchains"}
    assert "freed" in wheelhouse("cache", "prune", "--days", "0").stdout
    assert listed(wheelhouse, "info") == set()
    assert not_ours.exists()
    assert hits(extension.build().stderr, "C and C++") == (0, 1)


def test_a_running_build_keeps_all_that_it_uses(wheelhouse, tmp_path):
    builds = Builds(wheelhouse)
    builds.add_component("other")
    builds.build("--component", "other")
    os.mkfifo(tmp_path / "pause")
    builds.builder(f"read -r <{tmp_path}/pause; git log; pip --version")
    with wheelhouse.start("build", "--component", "demo") as process, open(tmp_path / "pause", "w") as pause:
        freed = wheelhouse.json("cache", "prune", "--days", "0", "--json")
        assert [entry["kind"] for entry in freed if "other" in entry["folder"]] == ["git"]
        assert wheelhouse("cache", "info").stdout.count("in use") == 2
        print("go on", file=pause, flush=True)
        assert process.wait() == 0, process.stderr.read()


def test_wrong_usage(wheelhouse):
    assert "info or prune, not 'clean'" in wheelhouse("cache", "clean", status=2).stderr
    assert "--days takes a whole number" in wheelhouse("cache", "prune", "--days", "1w", status=2).stderr
