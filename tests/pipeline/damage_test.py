"""A damaged cache is made again. A damaged or newer record stops every command, and nothing is changed."""

import json

import pytest
from support.caps import capped
from support.repository import snapshot
from support.stores import all_stores_if_full

DAMAGE = {
    "emptied": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "flipped": lambda content: bytes(byte ^ (at == len(content) // 2) for at, byte in enumerate(content)),
}


def damage_files(paths, how):
    files = [path for path in paths if path.is_file() and not path.is_symlink()]
    assert files
    for path in files:
        content = DAMAGE[how](path.read_bytes())
        # Never in place: uv links an environment's files to those of its own cache.
        path.unlink()
        path.write_bytes(content)


@all_stores_if_full
@pytest.mark.parametrize("how", ["cut", pytest.param("emptied", marks=pytest.mark.full), "flipped"])
def test_damaged_caches_and_builds_are_made_again(repository, tmp_path, how):
    repository.add_component("other")
    repository.run("build")
    repository.run("publish", "--component", "other")
    repository.run("plan")
    published = snapshot(repository.store)
    cache = tmp_path / "cache"
    for pattern in ["git/**/pack-*.pack", "environments/*.seal", "environments/*/pyvenv.cfg"]:
        damage_files(cache.glob(pattern), how)
    damage_files([*cache.glob("assets/*"), *repository.folder.glob(".wheelhouse/built/*/*")], how)

    repository.run("up")
    repository.run("verify", "--complete", "--index", repository.site)
    assert published.items() < snapshot(repository.store).items()
    assert repository.installed()["VALUE"] == "first"


def test_a_short_commit_is_found_despite_a_damaged_clone(repository, tmp_path):
    commit = repository.upstream.git("rev-parse", "HEAD")
    repository.change(ref=commit[:8])
    repository.plan()
    damage_files(tmp_path.glob("cache/git/**/pack-*.pack"), "cut")
    assert repository.plan()[0]["commit"] == commit


def test_every_command_stops_at_a_damaged_or_newer_file_and_changes_nothing(repository):
    wheel = "demo-1.0-py3-none-any.whl"
    repository.run("up")
    repository.run("yank", wheel, "--reason", "bad")
    [record], [note] = (repository.store.glob(pattern) for pattern in ["*/*.record.json", "*/*.yank-*"])

    def changed(path, **fields):
        return path, json.dumps(json.loads(path.read_text()) | fields)

    cases = [
        (record, "", "not a JSON object"),
        (record, '{"format": 1, "import_check": ' + "[" * 30_000_000, "nested more than 32"),
        (*changed(record, format=(1 << 32) + 1), "Upgrade wheelhouse"),
        (*changed(record, format=None), "'format' cannot be null"),
        (*changed(record, serial=-1), "'serial' cannot be -1"),
        (*changed(record, serial=7), "its content is that of"),
        (*changed(record, python="3.1"), "its content is that of"),
        (*changed(record, component="demi"), "its content is that of"),
        (*changed(record, wheels=[]), "it lists no wheel"),
        (note, "", "the note is damaged"),
        (*changed(note, format=2), "Upgrade wheelhouse"),
    ]
    commands = [["plan"], ["up"], ["publish"], ["verify"], ["index", "--out", repository.site]]
    before = snapshot(repository.store), snapshot(repository.site)
    for path, text, cause in cases:
        original = path.read_text()
        path.write_text(text)
        for command in [*commands, ["yank", wheel, "--undo"]]:
            errors = repository.run(*command, status=1, preexec_fn=capped).stderr
            assert cause in errors
            assert path.name in errors
        path.write_text(original)
        assert (snapshot(repository.store), snapshot(repository.site)) == before

    # The file's name has only the first digits.
    record.write_text(changed(record, fingerprint=repository.plan()[0]["fingerprint"][:12] + "0" * 52)[1])
    assert f"{record.name} of demo is damaged" in repository.run("up", status=1).stderr
    assert repository.builds == 1


def test_keys_of_a_later_release_are_passed_over(repository):
    repository.run("up")
    [record] = repository.records()
    record["wheels"][0]["signature"] = {"by": ["someone"]}
    repository.tamper("*.record.json", json.dumps(record | {"provenance": [1]}).encode())
    repository.run("verify", "--complete", "--index", repository.site)
