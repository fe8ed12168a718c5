"""Sources that keep files in Git LFS, with the real git-lfs."""

import shutil
import sys
from pathlib import Path

import pytest
from support.program import TOOLS
from support.repository import wheel_member

CONTENT = "the real weights\n"


@pytest.fixture
def with_lfs(repository):
    if not shutil.which("git-lfs"):
        pytest.skip("git-lfs is not installed")
    repository.upstream.git("lfs", "install", "--local")
    repository.upstream.git("lfs", "track", "*.bin")
    (repository.upstream.folder / "weights.bin").write_text(CONTENT)
    repository.upstream.commit("with weights")
    assert "oid sha256:" in repository.upstream.git("show", "HEAD:weights.bin")
    return repository


def test_the_content_is_fetched_and_kept_and_the_checkout_stays_clean(with_lfs):
    with_lfs.pack("weights.bin", "open('weights.bin').read()")
    with (with_lfs.folder / "build_scripts/plain.sh").open("a") as script:
        script.write('[ -z "$(git status --porcelain --untracked-files=no)" ]\n')
    for _ in range(2):
        wheel = with_lfs.folder / with_lfs.run("build", "--force").stdout.strip()
        assert wheel_member(wheel, "weights.bin") == CONTENT
        shutil.rmtree(with_lfs.upstream.folder / ".git/lfs/objects", ignore_errors=True)


@pytest.mark.full
def test_fetched_content_is_there_offline(with_lfs):
    with_lfs.pack("weights.bin", "open('weights.bin').read()")
    with_lfs.change(portable=True)
    with_lfs.run("fetch")
    shutil.rmtree(with_lfs.upstream.folder)
    wheel = with_lfs.folder / with_lfs.run("build", "--offline").stdout.strip()
    assert wheel_member(wheel, "weights.bin") == CONTENT


def test_without_the_content_only_a_wheel_that_holds_a_pointer_is_refused(with_lfs, tmp_path):
    shutil.rmtree(with_lfs.upstream.folder / ".git/lfs/objects")
    warning = "keeps 1 file in Git LFS, such as weights.bin, and only pointers were checked out: git-lfs "
    assert warning in with_lfs.run("build").stderr

    with_lfs.pack("weights.bin", "open('weights.bin').read()")
    (tmp_path / "bin").mkdir()
    for program in ("bash", "sh", "git", "cc"):
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    (tmp_path / "bin/python3").symlink_to(Path(sys.executable).resolve())
    errors = with_lfs.run("up", status=1, env={"PATH": f"{TOOLS}:{tmp_path}/bin"}).stderr
    assert warning + "is not installed" in errors
    assert "weights.bin is a Git LFS pointer" in errors
    assert with_lfs.wheels() == []
