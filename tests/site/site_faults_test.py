"""`index` is stopped at each of its steps in turn."""

import itertools
import shutil
import signal
from pathlib import Path

import pytest
from support.preload import compile_library, preloading
from support.sites import checked_wheels, contents, follow_all_links
from support.wheels import make_wheel


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    return preloading(
        compile_library(Path(__file__).with_name("faults.c"), tmp_path_factory.mktemp("faults"))
    )


@pytest.mark.parametrize("stride", [4, pytest.param(1, marks=pytest.mark.full)])
@pytest.mark.parametrize("file_system", [{}, {"NO_EXCHANGE": "1"}], ids=["exchange", "page by page"])
def test_a_kill_or_a_full_disk_at_any_step_leaves_a_valid_site(
    stride, file_system, faults, wheelhouse, index, wheels, site, tmp_path
):
    def disturbed(fault, step):
        shutil.rmtree(site)
        shutil.copytree(tmp_path / "before", site)
        environment = faults | file_system | {fault: str(step)}
        with wheelhouse.start("index", "--store", wheels, "--out", site, env=environment) as process:
            stderr = process.communicate()[1]
        assert process.returncode != 1 or "No space left" in stderr, stderr
        listed = checked_wheels(site / "simple")
        assert (site / "simple/gone/notes.txt").read_text() == "mine"
        if not file_system:
            assert contents(site / "simple") in (pages_before, pages_after)
        index(env=faults | file_system)
        assert contents(site) == after, f"{fault}={step}"
        return process.returncode, frozenset(listed)

    make_wheel(wheels, "same")
    make_wheel(wheels, "grows")
    leaving = [make_wheel(wheels, "gone"), make_wheel(wheels, "also_gone")]
    index()
    (site / "simple/gone/notes.txt").write_text("mine")
    shutil.copytree(site, tmp_path / "before")
    pages_before, old = contents(site / "simple"), frozenset(checked_wheels(site / "simple"))
    for wheel in leaving:
        wheel.unlink()
    make_wheel(wheels, "grows", "2.0")
    make_wheel(wheels, "new")
    index()
    after, pages_after = contents(site), contents(site / "simple")
    new = frozenset(checked_wheels(site / "simple"))

    outcomes = set()
    for step in itertools.count(1, stride):
        status, listed = disturbed("KILL_AT", step)
        if status == 0:
            break
        outcomes |= {(status, listed), disturbed("FULL_AT", step)}
    assert outcomes >= {(-signal.SIGKILL, old), (-signal.SIGKILL, new), (1, old)}


def test_a_kill_at_any_step_of_the_first_write_leaves_no_dead_link(faults, wheelhouse, index, wheels, site):
    make_wheel(wheels)
    index()
    whole = contents(site)
    for step in itertools.count(1):
        shutil.rmtree(site)
        environment = faults | {"KILL_AT": str(step)}
        with wheelhouse.start("index", "--store", wheels, "--out", site, env=environment) as process:
            stderr = process.communicate()[1]
        if process.returncode == 0:
            break
        assert process.returncode == -signal.SIGKILL, stderr
        follow_all_links(site)
        index()
        assert contents(site) == whole, step
    assert step > 10


def test_writers_of_one_site_take_turns(wheelhouse, site):
    sets = [{make_wheel(wheelhouse.folder / f"{n}", f"p{n}_{i}").name for i in range(20)} for n in range(6)]
    writers = [wheelhouse.start("index", "--store", n, "--out", site) for n in range(6)]
    for writer in writers:
        with writer:
            assert writer.wait() == 0, writer.stderr.read()
    assert checked_wheels(site / "simple") in sets
    assert len(list(site.glob("files/*/*.whl"))) == 120
