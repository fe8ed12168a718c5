"""`index` on a plain folder of wheels."""

import hashlib
import json
import os
import shutil
import time
import zipfile

import pytest
from support.repository import sha256
from support.sites import checked_wheels, contents, links
from support.wheels import make_wheel


def let_the_clock_tick():
    """A wheel that has only just changed is not cached."""
    time.sleep(0.05)


def listed_hash(site):
    return links(site / "simple/demo")[0]["href"].partition("#sha256=")[2]


def test_both_forms_of_a_page_describe_the_wheel(index, wheels, site):
    wheel = make_wheel(wheels, "My.Demo", "1.0+cu130", metadata="Requires-Python: >=3.10, <4\n")
    os.utime(wheel, (0, 1_700_000_000))
    index()
    url = f"../../files/{sha256(wheel)}/My.Demo-1.0%2Bcu130-py3-none-any.whl"
    metadata = site / "files" / sha256(wheel) / f"{wheel.name}.metadata"
    with zipfile.ZipFile(wheel) as archive:
        assert metadata.read_bytes() == archive.read("My.Demo-1.0+cu130.dist-info/METADATA")
    assert links(site / "simple") == [{"href": "my-demo/", "text": "my-demo"}]
    assert links(site / "simple/my-demo") == [
        {
            "text": wheel.name,
            "href": f"{url}#sha256={sha256(wheel)}",
            "data-requires-python": ">=3.10, <4",
            "data-core-metadata": f"sha256={sha256(metadata)}",
            "data-dist-info-metadata": f"sha256={sha256(metadata)}",
            "data-upload-time": "2023-11-14T22:13:20Z",
            "data-size": str(wheel.stat().st_size),
        }
    ]
    assert json.loads((site / "simple/my-demo/index.json").read_text()) == {
        "meta": {"_generator": "wheelhouse", "api-version": "1.1"},
        "name": "my-demo",
        "versions": ["1.0+cu130"],
        "files": [
            {
                "filename": wheel.name,
                "url": url,
                "hashes": {"sha256": sha256(wheel)},
                "size": wheel.stat().st_size,
                "requires-python": ">=3.10, <4",
                "core-metadata": {"sha256": sha256(metadata)},
                "upload-time": "2023-11-14T22:13:20Z",
            }
        ],
    }


def test_the_same_wheels_give_the_same_bytes(wheelhouse, index, wheels, site):
    for number in range(30):
        make_wheel(wheels, f"package{number % 7}", f"1.{number}")
    index()
    shutil.copytree(wheels, wheelhouse.folder / "elsewhere/nested")
    wheelhouse("index", "--store", "elsewhere/", "--out", "second/")
    assert contents(wheelhouse.folder / "second") == contents(site)


def test_an_empty_folder_gives_an_empty_index(index, site):
    index()
    assert checked_wheels(site / "simple") == set()


def test_a_rewrite_of_the_same_size_and_time_is_noticed_and_the_old_url_keeps_its_bytes(index, wheels, site):
    wheel = make_wheel(wheels)
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.comment = b"a"
    first, status = sha256(wheel), wheel.stat()
    let_the_clock_tick()
    index()
    with wheel.open("r+b") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"b")
    os.utime(wheel, ns=(status.st_atime_ns, status.st_mtime_ns))
    index()
    assert listed_hash(site) == sha256(wheel) != first
    assert sha256(site / "files" / first / wheel.name) == first


def test_hashes_come_from_the_cache_while_a_wheel_is_unchanged(index, wheels, site, tmp_path):
    make_wheel(wheels, metadata="Requires-Python: >=3.8\n")
    let_the_clock_tick()
    index()
    cache = next(tmp_path.glob("cache/wheel-hashes/*"))
    entries = cache.read_bytes().partition(b"\n")[2].replace(b">=3.8", b">=3.9")
    cache.write_bytes(f"wheel-hashes 1 {hashlib.sha256(entries).hexdigest()}\n".encode() + entries)
    index()
    assert links(site / "simple/demo")[0]["data-requires-python"] == ">=3.9"


def test_a_damaged_or_unwritable_cache_does_no_harm(index, wheels, site, tmp_path):
    wheel = make_wheel(wheels)
    let_the_clock_tick()
    index()
    cache = next(tmp_path.glob("cache/wheel-hashes/*"))
    assert sha256(wheel) in cache.read_text()
    cache.write_text(cache.read_text().replace(sha256(wheel), "0" * 64))
    index()
    assert listed_hash(site) == sha256(wheel)
    assert "hashed again next time" in index(env={"WHEELHOUSE_CACHE_DIR": str(wheel)}).stderr


def test_every_bad_wheel_is_named_and_the_site_stays_as_it_was(index, wheels, site):
    good = make_wheel(wheels)
    index()
    before = contents(site)
    make_wheel(wheels, "fine")
    (wheels / "cut-1.0-py3-none-any.whl").write_bytes(good.read_bytes()[:100])
    (wheels / "empty-1.0-py3-none-any.whl").touch()
    (wheels / "dangling-1.0-py3-none-any.whl").symlink_to("nowhere")
    os.mkfifo(wheels / "pipe-1.0-py3-none-any.whl")
    shutil.copy(good, wheels / "demo (1).whl")
    make_wheel(wheels, "nameless", files={"nameless-1.0.dist-info/METADATA": "Version: 1.0\n"})
    with zipfile.ZipFile(wheels / "bare-1.0-py3-none-any.whl", "w") as archive:
        archive.writestr("bare.py", "")
    stderr = index(status=1).stderr
    assert "7 wheels cannot be indexed" in stderr
    for name in ["cut-", "empty-", "dangling-", "pipe-", "demo (1).whl", "nameless-", "bare-"]:
        assert name in stderr
    assert contents(site) == before


def test_a_renamed_wheel_is_listed_with_a_warning(index, wheels, site):
    wheel = make_wheel(wheels).rename(wheels / "demo-1.0+cu128-py3-none-any.whl")
    let_the_clock_tick()
    for _ in ("hashed", "cached"):
        assert f"{wheel.name}: its METADATA says demo 1.0, so pip will refuse it" in index().stderr
    assert checked_wheels(site / "simple") == {wheel.name}


def test_one_name_twice_is_listed_once_or_refused_if_the_bytes_differ(index, wheels, site):
    name = make_wheel(wheels / "a").name
    make_wheel(wheels / "b")
    index()
    assert len(links(site / "simple/demo")) == 1
    make_wheel(wheels / "b", files={"other.py": ""})
    stderr = index(status=1).stderr
    assert f"wheels/a/{name} and wheels/b/{name} have one name and different contents" in stderr


def test_links_are_followed_and_hidden_names_are_not(index, wheels, site, tmp_path):
    in_linked_folder = make_wheel(tmp_path / "folder", "one")
    linked = make_wheel(tmp_path, "two")
    (wheels / "folder").symlink_to(tmp_path / "folder")
    (wheels / linked.name).symlink_to(linked)
    (wheels / "loop").symlink_to(wheels)
    make_wheel(wheels / ".venv", "hidden")
    (wheels / f"._{linked.name}").write_text("macOS leaves these")
    index()
    assert checked_wheels(site / "simple") == {in_linked_folder.name, linked.name}


@pytest.mark.parametrize("out", ["wheels", "wheels/site"])
def test_a_site_among_the_wheels_does_not_index_itself(out, wheelhouse, wheels):
    gone, kept = make_wheel(wheels, "gone"), make_wheel(wheels, "kept")
    wheelhouse("index", "--store", wheels, "--out", out)
    gone.unlink()
    wheelhouse("index", "--store", wheels, "--out", out)
    assert checked_wheels(wheelhouse.folder / out / "simple") == {kept.name}


def test_wheels_in_a_folder_called_files_are_not_mistaken_for_the_sites(wheelhouse, wheels):
    make_wheel(wheels / "files")
    for store in ("wheels", "wheels/files"):
        stderr = wheelhouse("index", "--store", store, "--out", wheels, status=1).stderr
        assert "wheels/files" in stderr
        assert "choose another --out" in stderr


def test_a_cut_copy_in_the_site_is_repaired(index, wheels, site):
    wheel = make_wheel(wheels)
    index()
    for copy in site.glob("files/*/*"):
        copy.write_bytes(b"")
        index()
        assert checked_wheels(site / "simple") == {wheel.name}
