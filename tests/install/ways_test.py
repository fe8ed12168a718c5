"""Each way of installing gives a program that takes a user through the tutorial, outside the checkout."""

import os
import re
import shutil
import ssl
import subprocess
import sys
from pathlib import Path

import pytest
from support.manual import Step, follow_the_tutorial, run_steps, steps_of
from support.program import PROGRAM, ROOT, TOOLS

GLIBC = {"libc", "libm", "libdl", "librt", "libpthread", "libresolv"}
SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"

# The quickest recipe, in the repository that the tutorial leaves.
BUILD_A_RECIPE = Step(
    "cd my-wheels\nwheelhouse add megablocks --gpus 9.0\nwheelhouse up --component megablocks\n",
    "...\npublished megablocks-0.10.0...manylinux_2_28_x86_64.whl\nindexed 3 wheels in .wheelhouse/site\n",
)


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def with_programs(programs, wheelhouse):
    return wheelhouse.environment | {"PATH": f"{programs}:{SYSTEM_PATH}:{TOOLS}"}


def follow_the_tutorial_with(programs, wheelhouse):
    environment = with_programs(programs, wheelhouse)
    follow_the_tutorial(["bash"], environment, wheelhouse.folder)
    manual = re.search(r"The manual starts at (.*)\.", run("wheelhouse", "--help", env=environment))[1]
    assert Path(manual) == programs.parent / "share/doc/wheelhouse/docs/README.md"


def assert_only_the_program_is_built(log):
    assert "wheelhouse_os" in log
    assert not re.search(r"wheelhouse_kernels|\w_tests\b", log)


def test_cmake_install(wheelhouse, tmp_path):
    prefix = tmp_path / "a prefix"
    run("cmake", "--install", PROGRAM.parents[1], "--prefix", prefix)
    installed = {str(file.relative_to(prefix)) for file in prefix.rglob("*") if file.is_file()}
    assert "share/doc/wheelhouse/docs/reference/codes.md" in installed
    assert {name for name in installed if not name.startswith("share/doc/wheelhouse/")} == {
        "bin/wheelhouse",
        "share/bash-completion/completions/wheelhouse",
        "share/zsh/site-functions/_wheelhouse",
    }
    follow_the_tutorial_with(prefix / "bin", wheelhouse)
    common = "build_scripts/common.sh"
    assert (wheelhouse.folder / "my-wheels" / common).read_text() == (ROOT / common).read_text()


def test_the_install_preset_has_neither_tests_nor_kernels(tmp_path):
    run("cmake", "--preset", "install", "-B", tmp_path, cwd=ROOT)
    assert_only_the_program_is_built(run("cmake", "--build", tmp_path, "--target", "help"))


@pytest.fixture
def source(tmp_path):
    """A git repository of the checkout as it is now, committed or not."""
    folder = tmp_path / "source"
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for command in (["init"], ["add", "."], ["commit", "--message", "all"]):
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", *command, cwd=folder)
    return folder


@pytest.mark.full
def test_cmake_from_nothing(wheelhouse, source, tmp_path):
    run("cmake", "--preset", "install", cwd=source)
    assert_only_the_program_is_built(run("cmake", "--build", "--preset", "install", cwd=source))
    run("cmake", "--install", "build-install", "--prefix", tmp_path / "prefix", cwd=source)
    shutil.rmtree(source)
    follow_the_tutorial_with(tmp_path / "prefix/bin", wheelhouse)


@pytest.mark.full
def test_pip_from_git(wheelhouse, source, tmp_path):
    programs = tmp_path / "tool/bin"
    run(sys.executable, "-m", "venv", programs.parent)
    log = run(programs / "pip", "install", "--verbose", "--no-cache-dir", f"git+{source.as_uri()}")
    assert_only_the_program_is_built(log)
    shutil.rmtree(source)
    follow_the_tutorial_with(programs, wheelhouse)
    run_steps(
        [BUILD_A_RECIPE], ["bash"], with_programs(programs, wheelhouse), wheelhouse.folder, timeout=3600
    )

    run(programs / "pip", "uninstall", "--yes", "wheelhouse-cli")
    assert not (programs / "wheelhouse").exists()
    assert not list(programs.parent.glob("libexec/wheelhouse/*"))


class Root:
    """A minimal Debian 12, with only what the manual asks of a machine that builds wheels."""

    CERTIFICATES = "etc/ssl/certs/ca-certificates.crt"

    def __init__(self, folder):
        self.folder = folder
        packages = "--include=ca-certificates,python3-venv,python3-dev,g++"
        run("unshare", "--mount", "debootstrap", "--variant=minbase", packages, "bookworm", folder)
        # It reaches the package index as this machine does.
        shutil.copy("/etc/hosts", folder / "etc/hosts")
        shutil.copy(ssl.get_default_verify_paths().cafile, folder / self.CERTIFICATES)
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if re.search(r"(?i)_proxy$|^(PIP|UV)_.*INDEX", name)
        } | {"HOME": "/root", "PATH": f"/root/.local/bin:{SYSTEM_PATH}", "PIP_CERT": f"/{self.CERTIFICATES}"}

    def shell(self, home):
        (self.folder / home).mkdir(exist_ok=True)
        namespaces = ["--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
        return ["unshare", *namespaces, f"--root={self.folder}", f"--wd=/{home}", "bash"]

    def run(self, script, home="root"):
        return run(*self.shell(home), "-ec", script, env=self.environment)


@pytest.mark.full
def test_the_wheel_in_a_minimal_root(wheelhouse, tmp_path):
    tool = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    readmes_first_step = steps_of("README.md")[:1]
    run_steps(readmes_first_step, ["bash"], with_programs(TOOLS, wheelhouse) | tool, ROOT, timeout=3600)
    version = run(tmp_path / "bin/wheelhouse", "--version").split()[1]
    [wheel] = (ROOT / "dist").glob("wheelhouse_cli-*.whl")
    assert wheel.name.startswith(f"wheelhouse_cli-{version}-py3-none-manylinux_2_")
    wheelhouse("audit", wheel)
    if "manylinux_2_36" not in wheel.name:
        pytest.skip("only a wheel that is built on Debian 12 is sure to fit it")
    if subprocess.run(["unshare", "--mount", "--pid", "--fork", "true"], check=False).returncode != 0:
        pytest.skip("debootstrap and unshare need root")

    root = Root(tmp_path / "root")
    assert not list(root.folder.glob("usr/lib/*/libgit2*")) + list(root.folder.glob("usr/lib/*/libcurl*"))
    shutil.copy(wheel, root.folder / "root")
    shutil.copy(TOOLS / "uv", root.folder / "opt")
    installations = {
        "with-uv": "/opt/uv tool install --offline *.whl",
        "with-pip": "rm -r .local .cache; python3 -m venv .local; pip install --no-index *.whl",
    }
    for home, commands in installations.items():
        root.run(commands)
        libraries = re.findall(r"(\w+)\.so\S* => (\S+)", root.run('ldd "$(realpath .local/bin/wheelhouse)"'))
        assert {name for name, file in libraries if "/libexec/wheelhouse/" not in file} <= GLIBC
        assert len(libraries) > len(GLIBC)
        follow_the_tutorial(root.shell(home), root.environment, tmp_path)
    # The recipe has patches, for which the manual asks for git.
    root.run("apt-get update && apt-get install --yes --no-install-recommends git")
    run_steps([BUILD_A_RECIPE], root.shell("with-pip"), root.environment, tmp_path, timeout=3600)
    assert (root.folder / "root/.local/share/doc/wheelhouse/licences/libcurl4").exists()
    root.run("pip install --no-index --target /opt/tool *.whl; /opt/tool/bin/wheelhouse --version")

    # As on Fedora and Red Hat.
    elsewhere = root.folder / "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"
    elsewhere.parent.mkdir(parents=True)
    (root.folder / Root.CERTIFICATES).rename(elsewhere)
    root.run("unset PIP_CERT; cd my-wheels; wheelhouse bump markupsafe 3.0.1", "with-pip")
