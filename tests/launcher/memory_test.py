"""Admission by memory, and compilers that are killed."""

import os
import re

import pytest
from support.caps import IS_SANITIZED
from support.extensions import function, hits

# A compiler that holds as many MiB as its source says. With MEET set, it fails unless a second one joins it.
NVCC = """\
#!/usr/bin/env python
import os, pathlib, sys, time
name = sys.argv[-1]
def note(event):
    with open(os.environ["EVENTS"], "a") as events:
        print(event, name, file=events)
note("start")
held = b"x" * (int(pathlib.Path(name).read_text()) << 20)
if os.environ.get("MEET"):
    pathlib.Path(name + ".here").touch()
    deadline = time.time() + 60
    while len(list(pathlib.Path().glob("*.here"))) < 2:
        assert time.time() < deadline, "nobody came"
        time.sleep(0.02)
time.sleep(0.5)
note("end")
"""

# Takes the place of the compiler proper, which gcc starts.
KILLER = """\
#!/bin/sh
if [ "$(wc -l <"$EVENTS")" -lt "$KILLS" ]; then echo killed >>"$EVENTS"; kill -9 $$; fi
exec "$(env -u COMPILER_PATH g++ -print-prog-name=cc1plus)" "$@"
"""


def executable(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="with one core nothing overlaps")
def test_large_files_never_overlap_and_small_ones_do(extension, tmp_path):
    nvcc, events = executable(tmp_path / "nvcc", NVCC), tmp_path / "events"
    extension.commit({"large1.cu": "200", "large2.cu": "200", "small1.cu": "1", "small2.cu": "1"})

    def build(script):
        events.write_text("")
        together = f'together() {{ ls "$@" | xargs -P 4 -n 1 "$WHEELHOUSE_LAUNCHER" {nvcc} -ptx; }}'
        extension.builder(f"{together}\n{script}", max_jobs="auto", extra_env={"EVENTS": str(events)})
        extension.build(env={"WHEELHOUSE_MEMORY": "350M"})
        return [line.split()[0] for line in events.read_text().splitlines()]

    # Nothing is known yet, so the first is taken to be huge, and the next to be like the largest so far.
    assert build("together large*; together small*") == ["start", "end"] * 4
    order = build("together large*; MEET=1 together small*")
    assert order == ["start", "end", "start", "end", "start", "start", "end", "end"]


@pytest.fixture
def killing(extension, tmp_path):
    def build(kills, **options):
        (tmp_path / "events").write_text("")
        executable(tmp_path / "cc1plus", KILLER)
        extension.commit({"src/a.cpp": function("a")})
        variables = {"FLAG": f"-B{tmp_path}/", "EVENTS": str(tmp_path / "events"), "KILLS": kills}
        extension.change(extra_env=variables)
        return extension.build(**options).stderr

    return build


def test_a_killed_compiler_is_run_again_and_its_object_is_cached(killing):
    assert "killed for memory and run again alone: src/a.cpp" in killing(1)
    assert hits(killing(0), "C and C++") == (1, 1)


def test_a_compiler_that_is_killed_even_alone_is_reported(killing, tmp_path):
    assert "ran out of memory compiling src/a.cpp, even alone" in killing(9, status=1)
    assert (tmp_path / "events").read_text() == "killed\n" * 2


def test_the_second_try_waits_for_the_others_and_has_one_thread(extension, tmp_path):
    events = tmp_path / "events"
    script = f"""#!/bin/sh
case "$*" in
  *other.cu) touch started; until [ -e killed ]; do sleep 0.05; done; sleep 1; echo other >>{events} ;;
  *"--threads 2"*) until [ -e started ]; do sleep 0.05; done; touch killed; kill -9 $$ ;;
  *) echo "$*" >>{events} ;;
esac
"""
    launch = f'"$WHEELHOUSE_LAUNCHER" {executable(tmp_path / "nvcc", script)} -ptx'
    extension.builder(f"{launch} other.cu &\n{launch} --threads 2 big.cu\nwait", max_jobs=2)
    extension.build()
    assert events.read_text() == "other\n-ptx --threads 1 big.cu\n"


def test_a_bad_budget_is_refused(extension):
    extension.change(max_jobs="auto")
    assert "a size such as 12G" in extension.build(env={"WHEELHOUSE_MEMORY": "12"}, status=1).stderr


@pytest.mark.skipif(IS_SANITIZED, reason="AddressSanitizer's own memory would count towards the peak")
def test_a_known_peak_that_will_not_fit_is_announced_before_the_build(extension, tmp_path):
    nvcc = executable(tmp_path / "nvcc", NVCC)
    extension.commit({"a.cu": "200", "b.cu": "100"})
    script = f'[ ! -e {tmp_path}/stop ] || exit 1; ls *.cu | xargs -n 1 "$WHEELHOUSE_LAUNCHER" {nvcc} -ptx'
    extension.builder(script, extra_env={"EVENTS": str(tmp_path / "events")})
    assert "can be had" not in extension.build(env={"WHEELHOUSE_MEMORY": "150M"}).stderr
    (tmp_path / "stop").touch()

    def warnings(memory, max_jobs):
        extension.change(max_jobs=max_jobs)
        return extension.build(env={"WHEELHOUSE_MEMORY": memory}, status=1).stderr

    assert re.search(r"compiling a.cu took 2\d\d MiB of memory before, and only 150 MiB", warnings("150M", 1))
    assert "with max_jobs: 2, its compilers may take 3" in warnings("280M", 2)
    assert "can be had" not in warnings("280M", "auto")
