import pytest
from support.program import shared_data
from support.projects import everything_in


@pytest.fixture
def components(wheelhouse, versions, project):
    """Writes components, each given by its further keys. Upstream has v1.0, v1.1 and v2.0rc1."""
    for version in ["1.0", "1.1", "2.0rc1"]:
        project.release(version)
    wheelhouse.write("build_scripts/b.sh", "")

    def write(**keys):
        entries = "".join(f"  {name}: {{builder: b, {text}}}\n" for name, text in keys.items())
        versions.write_text(
            f"{versions.read_text()}components:\n{entries}".replace("URL", f"url: '{project.url}'")
        )

    return write


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_edits_keep_the_encoding(wheelhouse, versions, components, encoding):
    components(demo="URL, ref: v1.0")
    text = f"# Größe 🚀\n{versions.read_text()}".replace("\n", "\r\n").rstrip()
    versions.write_bytes(text.encode(encoding))
    wheelhouse("bump", "demo")
    wheelhouse("add", "--python", "3.11")
    entry = '  - {arch: aarch64, cuda: 13.0.2, python: "3.11", torch: 2.11.0}\r\n'
    assert versions.read_bytes() == text.replace("v1.0", "v1.1").replace("new\r\n", "new\r\n" + entry).encode(
        encoding
    )


def test_bump_shows_tags_and_rows_and_writes_through_a_link(wheelhouse, versions, components):
    components(demo="URL, ref: v1.0")
    real = versions.rename(versions.with_name("real.yaml"))
    versions.symlink_to(real.name)
    output = wheelhouse("bump", "demo").stdout
    assert "3 rows to build" in output
    assert "demo-v1.1-py3.11" in output
    assert versions.is_symlink()
    assert "ref: v1.1" in real.read_text()
    assert "already at v1.1" in wheelhouse("bump", "demo").stdout


def test_bump_refuses_what_does_not_exist(wheelhouse, project, components, refused):
    components(
        demo="URL, ref: v1.0", own="path: build_scripts, ref: a", b="URL, ref: &r v1.0", c="URL, ref: *r"
    )
    assert "did you mean 'v1.1'?" in refused("bump", "demo", "1.1")
    assert "1234567890" in refused("bump", "demo", "1234567890" * 4)
    assert "did you mean 'demo'?" in refused("bump", "dmeo")
    assert "lives in this repository" in refused("bump", "own")
    assert "would also change components.c.ref" in refused("bump", "b")
    assert "would become invalid" in refused("bump", "own", "a..b")
    assert "name one component" in refused("bump", status=2)
    wheelhouse("bump", "demo", project.git("rev-parse", "HEAD"))


def test_bump_never_goes_back_from_a_pre_release(wheelhouse, components):
    components(demo="URL, ref: v2.0rc1")
    assert "no release is newer" in wheelhouse("bump", "demo").stdout


@pytest.mark.parametrize("keys", ["patches: fix.patch", "arch_overrides: {aarch64: {patches: fix.patch}}"])
def test_bump_warns_of_a_patch_that_no_longer_applies(wheelhouse, components, keys):
    components(demo=f"URL, ref: main, {keys}")
    wheelhouse.write("fix.patch", "--- a/demo.py\n+++ b/demo.py\n@@ -1 +1 @@\n-VALUE = '1.0'\n+VALUE = 0\n")
    assert wheelhouse("bump", "demo", "v1.0").stderr.count("warning") == 0
    assert wheelhouse("bump", "demo").stderr.count("fix.patch does not apply") == 1


def test_check_lists_every_component_and_changes_nothing(wheelhouse, components):
    components(
        a="URL, ref: v1.0",
        b="url: ../nowhere, ref: v1.0",
        c="URL, ref: refs/tags/v1.1",
        d="URL, ref: main",
        e="path: build_scripts, ref: v1",
    )
    before = everything_in(wheelhouse.folder)
    lines = wheelhouse("bump", "--check", status=1).stdout.splitlines()
    assert [" ".join(line.split()) for line in lines[1:]] == [
        "a v1.0 v1.1 behind",
        "b v1.0 - unknown",
        "c refs/tags/v1.1 v1.1 up to date",
        "d main v1.1 not at a release",
        "e v1 - in this repository",
    ]
    wheelhouse("bump", "--check", "b", status=1)
    wheelhouse("bump", "--check", "d")
    assert everything_in(wheelhouse.folder) == before


def test_a_verl_wheelhouse_file_only_gains_lines(wheelhouse, project):
    project.release("1.0")
    before = shared_data("classic.versions.yaml").read_text()
    versions = wheelhouse.write("versions.yaml", before)
    wheelhouse("add", "--python", "3.13")
    wheelhouse("add", "demo", "--url", project.url)
    remaining = iter(versions.read_text().splitlines())
    assert all(line in remaining for line in before.splitlines())
    assert versions.read_text().count('    python: "3.13"\n') == 2
