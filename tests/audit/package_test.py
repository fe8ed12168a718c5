"""The archive and its metadata, whole, damaged and hostile."""

import base64
import hashlib
import json
import os
import struct
import zipfile

import pytest
from support.binaries import LINUX, compile_library
from support.wheels import make_wheel

INFO = "demo-1.0.dist-info"
MODULE = "demo/__init__.py"


def rewritten(wheel, edit, method=zipfile.ZIP_DEFLATED, **options):
    """`edit` changes the dictionary of members, behind RECORD's back."""
    with zipfile.ZipFile(wheel) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    edit(members)
    with zipfile.ZipFile(wheel, "w", method) as archive:
        for name, content in members.items():
            with archive.open(name, "w", **options) as member:
                member.write(content)
    return wheel


def replacing(name, old, new):
    def edit(members):
        assert old in members[name]
        members[name] = members[name].replace(old, new)

    return edit


def test_the_report_of_a_sound_wheel(wheelhouse, tmp_path):
    wheel = make_wheel(
        tmp_path, files={'demo/a, "b".py': "", "demo/é.py": "x", "demo-1.0.data/scripts/x": "#!"}
    )
    assert json.loads(wheelhouse("audit", "--json", wheel).stdout) == [
        {"file": str(wheel), "ok": True, "gpu_archs": [], "ptx_archs": [], "glibc": None}
        | {"symbols_checked": False, "libraries": [], "problems": []}
    ]


def test_one_bad_wheel_fails_the_command_and_the_others_are_still_reported(wheelhouse, tmp_path):
    good = make_wheel(tmp_path, tag=LINUX, files={"demo/libdemo.so": compile_library(tmp_path, "int x;")})
    lines = wheelhouse("audit", "absent-1-py3-none-any.whl", good, status=1).stdout.splitlines()
    assert lines[0] == "absent-1-py3-none-any.whl: FAILED"
    assert "No such file" in lines[1]
    assert lines[3].startswith(f"{good}: ok")
    assert lines[5].startswith("  demo/libdemo.so")
    assert "Symbols were not checked" in lines[6]


@pytest.mark.parametrize(
    ("option", "value", "status"),
    [
        ("--gpu-archs", "hopper", 2),
        ("--max-glibc", "new", 2),
        ("--libs", "absent", 1),
        ("--against", "true", 1),
    ],
)
def test_an_unusable_option_is_named(wheelhouse, tmp_path, option, value, status):
    assert value in wheelhouse("audit", make_wheel(tmp_path), option, value, status=status).stderr


@pytest.mark.parametrize(
    ("edit", "code", "words"),
    [
        (replacing(MODULE, b"1.0", b"6.6"), "record-mismatch", "does not have the hash"),
        (replacing(f"{INFO}/RECORD", b",16\n", b",17\n"), "record-mismatch", "has 16 bytes"),
        (replacing(f"{INFO}/RECORD", b"py,sha256", b"py,md5"), "record-mismatch", "no sha256 or stronger"),
        (replacing(f"{INFO}/RECORD", b",16\n", b"\n"), "unreadable", "row 1 of RECORD"),
        (lambda members: members.update({"extra.py": b""}), "unlisted-member", "extra.py"),
        (lambda members: members.pop(MODULE), "missing-member", MODULE),
        (lambda members: members.pop(f"{INFO}/RECORD"), "unreadable", "RECORD is missing"),
        (lambda members: members.update({"other-1.dist-info/x": b""}), "unreadable", "this has 2"),
    ],
)
def test_a_change_after_the_build(audit, tmp_path, edit, code, words):
    wheel = make_wheel(tmp_path, metadata="Requires-Dist: other\n")
    assert words in audit(rewritten(wheel, edit), error=code)["text"]


def test_stronger_hashes_folders_zip64_and_other_methods_are_fine(audit, tmp_path):
    def edit(members):
        digest = base64.urlsafe_b64encode(hashlib.sha512(members[MODULE]).digest())
        rest = members[f"{INFO}/RECORD"].split(b"\n", 1)[1]
        members.update(
            {f"{INFO}/RECORD": b"%s,sha512=%s,16\r\n%s" % (MODULE.encode(), digest, rest), "demo/": b""}
        )

    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2):
        audit(rewritten(make_wheel(tmp_path), edit, method, force_zip64=True))


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("demo-1.0+cu128-py3-none-any.whl", "name-mismatch"),
        ("other-1.0-py3-none-any.whl", "name-mismatch"),
        ("demo-1.0-py2.py3-none-any.whl", "tag-mismatch"),
        ("demo-1.0-2-py3-none-any.whl", "tag-mismatch"),
        ("demo.zip", "unreadable"),
        ("Demo-1.0.0-py3-none-any.whl", None),
    ],
)
def test_a_renamed_wheel(audit, tmp_path, name, code):
    audit(make_wheel(tmp_path).rename(tmp_path / name), error=code)


def test_a_wheel_that_was_only_renamed_to_manylinux(audit, tmp_path):
    def renamed(tag):
        wheel = make_wheel(tmp_path, tag="py3-none-linux_x86_64")
        return wheel.rename(tmp_path / f"demo-1.0-{tag}.whl")

    audit(renamed("py3-none-manylinux_2_28_x86_64"), warning="tag-mismatch")
    audit(renamed("py3-none-manylinux_2_28_aarch64"), error="tag-mismatch")
    audit(renamed("cp311-abi3-manylinux_2_28_x86_64"), error="tag-mismatch")


def test_a_future_wheel_format(audit):
    audit({MODULE: "", f"{INFO}/WHEEL": f"Wheel-Version: 2.0\nTag: {LINUX}\n"}, error="wheel-version")


@pytest.mark.parametrize("name", ["../x.py", "/etc/x", "a/../../x", "a\\..\\..\\x", "demo-1.0.data/other/x"])
def test_a_path_that_leaves_the_install_folder(audit, name):
    audit({name: ""}, error="unsafe-path")


@pytest.mark.parametrize("other", ["demo/./a.py", "demo-1.0.data/purelib/demo/a.py", "demo/a.py/b"])
def test_two_members_for_one_place(audit, other):
    audit({"demo/a.py": "", other: ""}, error="duplicate-member")


def test_one_name_twice(audit, tmp_path):
    wheel = make_wheel(tmp_path)
    with zipfile.ZipFile(wheel, "a") as archive, pytest.warns(UserWarning, match="Duplicate"):
        archive.writestr(MODULE, "other")
    audit(wheel, error="duplicate-member")


@pytest.mark.parametrize(
    ("tag", "suffixes", "fits"),
    [
        ("cp312-cp312", ["cpython-312"], True),
        ("cp312-cp312", ["abi3"], True),
        ("cp312-cp312", ["cpython-311"], False),
        ("cp313-cp313t", ["cpython-313"], False),
        ("cp313-cp313t", ["abi3"], False),
        ("cp39-abi3", ["cpython-312"], False),
        ("py3-none", ["cpython-312"], False),
        ("py3-none", ["cpython-311", "cpython-312"], True),
    ],
)
def test_extension_suffixes(audit, tmp_path, tag, suffixes, fits):
    library = compile_library(tmp_path, "int x;")
    files = {f"m.{each}{'' if each == 'abi3' else '-x86_64-linux-gnu'}.so": library for each in suffixes}
    audit(files, tag=LINUX.replace("py3-none", tag), error=None if fits else "wrong-suffix")


def test_many_problems_are_counted_and_names_cannot_drive_the_terminal(audit):
    text = audit({f"../\x1b[2J{number}": "" for number in range(50)}, error="unsafe-path")["text"]
    assert text.endswith("and 40 more of this kind")
    assert "\x1b" not in text


@pytest.mark.parametrize(
    ("offset", "value", "words"),
    [
        (16, 1, "CRC"),
        (20, 3, "damaged"),
        (20, 2**31, "overlap"),
        (24, 3, "larger than the archive says"),
        (24, 99, "smaller than the archive says"),
        (24, 2**31, "expands to more than 1024 MiB"),
    ],
)
def test_a_directory_that_lies(wheelhouse, tmp_path, offset, value, words):
    wheel = make_wheel(tmp_path)
    content = bytearray(wheel.read_bytes())
    struct.pack_into("<I", content, content.index(b"PK\x01\x02") + offset, value)
    wheel.write_bytes(content)
    assert words in wheelhouse("audit", wheel, status=1).stdout


def test_what_is_no_archive(audit, tmp_path):
    wheel = make_wheel(tmp_path)
    for size in (wheel.stat().st_size - 30, 0):
        os.truncate(wheel, size)
        audit(wheel, error="unreadable")
    wheel.unlink()
    os.mkfifo(wheel)
    audit(wheel, error="unreadable")


def test_a_huge_directory_is_refused(audit):
    assert (
        "limit of 24 MiB" in audit({f"{n}{'x' * 60000}": "" for n in range(430)}, error="unreadable")["text"]
    )


def test_a_large_library_is_hashed_in_the_background_and_leaves_no_file(audit, wheelhouse, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    wheelhouse.environment["TMPDIR"] = str(scratch)
    library = compile_library(tmp_path, "int x;") + bytes(9 << 20) + b"the end"
    wheel = make_wheel(tmp_path, tag=LINUX, files={"libdemo.so": library})
    untouched = scratch.stat().st_mtime_ns
    audit(wheel)
    audit(rewritten(wheel, replacing("libdemo.so", b"the end", b"THE END")), error="record-mismatch")
    # No name was made even for a moment, so a kill could leave none.
    assert scratch.stat().st_mtime_ns == untouched
    scratch.rmdir()
    assert "TMPDIR" in audit(wheel, error="unreadable")["text"]


@pytest.mark.full
def test_zip64_counts_and_the_member_limit(audit):
    audit({f"demo/{number}": "" for number in range(70_000)})
    text = audit({f"demo/{number}": "" for number in range(200_000)}, error="unreadable")["text"]
    assert "the limit is 200000" in text
