"""The builder contract, as a builder and the person who waits for it see it."""

import json
import os
import pty
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.builds import Builds
from support.program import PYTHON, ROOT
from support.repository import ARCH, target

DUMP = "python -c 'import json, os; print(json.dumps(dict(os.environ)))' > {}"


@pytest.fixture
def builds(wheelhouse):
    return Builds(wheelhouse)


def test_a_builder_gets_the_rows_variables_with_extra_env_on_top(builds, tmp_path):
    builds.configure(build_matrix=[target(torch_vision="0.26.0", cxx11_abi="FALSE")])
    extra = {"THREADS": 4, "LINES": 'a "b"\nc', "REF": "overridden"}
    builds.builder(
        DUMP.format(tmp_path / "env"),
        max_jobs=3,
        torch_cuda_arch_list="8.0 9.0a",
        verify_wheel_archs=False,
        extra_env=extra,
    )
    builds.build()
    seen = json.loads((tmp_path / "env").read_text())
    expected = {
        "COMPONENT": "demo",
        "REF": "overridden",
        "TARGET_ARCH": ARCH,
        "CUDA_VERSION": "13.0.2",
        "PYTHON_VERSION": PYTHON,
        "TORCH_VERSION": "2.11.0",
        "TORCH_VISION_VERSION": "0.26.0",
        "TORCH_AUDIO_VERSION": "",
        "CXX11_ABI": "FALSE",
        "TORCH_CUDA_ARCH_LIST": "8.0 9.0a",
        "MAX_JOBS": "3",
        "EXTRA_ENV": json.dumps(extra, sort_keys=True),
        "THREADS": "4",
        "LINES": 'a "b"\nc',
        "SOURCE_DATE_EPOCH": builds.upstream.git("log", "-1", "--format=%ct"),
    }
    assert {name: seen.get(name) for name in expected} == expected
    assert "CUDA_HOME" not in seen


def test_inherited_settings_and_secrets_are_withheld_unless_asked_for(builds, tmp_path):
    builds.builder(DUMP.format(tmp_path / "env"), max_jobs="auto")
    inherited = {"CXXFLAGS": "-march=native", "GH_TOKEN": "secret", "SITE_A": "1", "no_proxy": "localhost"}
    result = builds.run("up", env=inherited | {"WHEELHOUSE_KEEP_ENV": "OTHER,SITE_*"})
    seen = json.loads((tmp_path / "env").read_text())
    assert inherited.keys() & seen.keys() == {"SITE_A", "no_proxy"}
    assert re.search("builders do not see this shell's .*CXXFLAGS", result.stderr)
    assert builds.records()[0]["toolchain"]["kept_variables"] == "SITE_A"
    assert 1 <= int(seen["MAX_JOBS"]) <= os.cpu_count()


def test_a_folders_builder_does_not_see_the_git_repository_around_it(builds):
    subprocess.run(["git", "init", "--quiet", builds.folder], check=True)
    builds.run.write("demo/module.py", "")
    del builds.config["components"]["demo"]["url"]
    builds.builder("git rev-parse --show-toplevel")
    assert "not a git repository" in builds.build(status=1).stderr


def test_a_wheel_that_came_with_the_source_is_not_taken(builds):
    (builds.upstream.folder / "dist").mkdir()
    (builds.upstream.folder / "dist/demo-0.1-py3-none-any.whl").write_text("stale")
    builds.upstream.commit("with dist")
    builds.builder("echo nothing to do; exit 0")
    assert "left no wheel in dist/\n    nothing to do" in builds.build(status=1).stderr


def test_a_failure_quotes_the_compiler_and_names_the_full_log(builds):
    builds.builder(
        "echo 'int f() { return y; }' > a.cpp; c++ -c a.cpp || { seq 5000; echo error: no; exit 3; }"
    )
    error = builds.build(status=1).stderr
    assert "build_scripts/custom.sh failed with status 3\n    a.cpp:1:18: error:" in error
    assert "4999" not in error
    assert "\n4999\n" in (builds.folder / re.search("full log: (.+)", error)[1]).read_text()


def test_a_module_that_the_build_lacks_comes_with_the_line_that_installs_it(builds):
    builds.builder("python -c 'import psutil'")
    assert "put `install_build_requirements PACKAGE` into the builder" in builds.build(status=1).stderr


def is_running(pid_file):
    status = Path("/proc", pid_file.read_text().strip(), "stat")
    return status.exists() and status.read_text().split()[2] != "Z"


def test_the_timeout_stops_what_the_builder_started(builds, tmp_path):
    builds.builder(f"set -m; sleep 600 & echo $! > {tmp_path}/pid; wait", build_timeout="1s")
    assert "was stopped at its build_timeout of 1s" in builds.build(status=1).stderr
    assert not is_running(tmp_path / "pid")


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_what_the_builder_started(builds, tmp_path, sent):
    builds.builder(f"set -m; sleep 600 & echo $! > {tmp_path}/new; mv {tmp_path}/new {tmp_path}/pid; wait")
    with builds.run.start("build", preexec_fn=lambda: signal.signal(sent, signal.SIG_DFL)) as process:
        while not (tmp_path / "pid").exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        process.send_signal(sent)
        assert process.wait() == -sent
    assert not is_running(tmp_path / "pid")


def test_a_terminal_shows_files_and_a_clock_that_runs_while_the_builder_is_silent(builds, tmp_path):
    builds.builder(
        f"echo '  [3/12] nvcc a.cu'; until [ -e {tmp_path}/seen ]; do sleep 0.05; done", build_timeout="1m"
    )
    screen, terminal = pty.openpty()
    with builds.run.start("build", stderr=terminal, env={"TERM": "xterm"}) as process:
        os.close(terminal)
        shown = ""
        while len(set(re.findall(r"\[(\d+)s\] building, 3/12 files: demo ", shown))) < 2:
            shown += os.read(screen, 4096).decode()
        (tmp_path / "seen").touch()
        assert process.wait() == 0
    os.close(screen)


@pytest.mark.parametrize(
    ("gpus", "expected"), [("8.0;9.0", "80-real;90-real"), ("9.0a  12.0+PTX", "90a-real;120"), ("", "")]
)
def test_common_sh_converts_gpu_lists_for_cmake(gpus, expected):
    script = f"source {ROOT}/build_scripts/common.sh; TORCH_CUDA_ARCH_LIST='{gpus}'; arch_list_for_cmake"
    assert subprocess.check_output(["bash", "-c", script], text=True) == expected + "\n"


@pytest.mark.parametrize(
    ("typed", "given"),
    [("8.0,9.0", "8.0;9.0"), ("90", "9.0"), ("9.0+ptx", "9.0+PTX"), ("8.0; 9.0;", "8.0;9.0")],
)
def test_a_gpu_list_reaches_torch_in_a_form_that_it_takes(builds, typed, given):
    builds.builder('echo "error: [$TORCH_CUDA_ARCH_LIST]"; exit 1', torch_cuda_arch_list=typed)
    assert f"error: [{given}]" in builds.build(status=1).stderr


@pytest.mark.skipif(ARCH != "x86_64", reason="other CPUs reach further")
def test_a_link_that_is_too_large_is_quoted(builds):
    source = "static char a[1UL << 31], b[1UL << 31]; char* f(int i) { return i ? a : b; }"
    noise = "seq 60; echo 'RuntimeError: Error compiling objects for extension'; exit 1"
    builds.builder(f"echo '{source}' > big.c; gcc -shared -fPIC big.c -o big.so || {{ {noise}; }}")
    errors = builds.build(status=1).stderr
    assert "relocation truncated to fit: R_X86_64_PC32" in errors
    assert "within 2 GiB" in errors


@pytest.mark.parametrize(
    ("call", "warns"),
    [
        ("gcc -march=native -shared a.c -o a.so", True),
        ("c++ -march=native -c a.c -o a.o", True),
        ("gcc -march=native -E a.c; cp a.c conftest.c; gcc -march=native -c conftest.c; gcc -c a.c", False),
    ],
)
def test_code_for_this_very_cpu_is_a_warning(builds, call, warns):
    builds.builder(f"echo 'int x;' > a.c; {call}")
    assert ("its build passed -march=native to the compiler" in builds.run("up").stderr) == warns
    recorded = builds.records()[0]["wheels"][0]["audit"]["problems"]
    assert [problem["code"] for problem in recorded] == ["native-cpu"] * warns
