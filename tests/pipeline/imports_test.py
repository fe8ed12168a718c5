"""The last gate of `build`: a wheel must install and import away from where it was built."""

import shutil
import subprocess
import sys

import pytest
from support.fake_torch import make_fake_torch
from support.program import ROOT
from support.wheels import make_wheel

BUILDER = """\
{before}
python -B - <<'PYTHON'
import glob, pathlib, sys
sys.path.insert(0, {tests!r})
from support.wheels import make_wheel
files = {{"demo/__init__.py": {code!r}}}
files |= {{f"demo/{{name}}": pathlib.Path(name).read_bytes() for name in glob.glob("*.so")}}
make_wheel("dist", tag={tag!r}, files=files, metadata={metadata!r})
print("demo", file=open({counter!r}, "a"))
PYTHON
"""


@pytest.fixture
def package(repository):
    """Makes `demo` a package of this code, which `build` is to import."""

    def make(code, metadata="", before="", tag="py3-none-any", **fields):
        script = BUILDER.format(
            tests=str(ROOT / "tests"),
            counter=str(repository.counter),
            code=code,
            metadata=metadata,
            before=before,
            tag=tag,
        )
        repository.run.write("build_scripts/custom.sh", script)
        repository.change(**{"builder": "custom", "imports": ["demo"]} | fields)

    return make


@pytest.fixture
def leaf(repository, tmp_path):
    """A package that installers can find."""
    repository.run.environment["UV_FIND_LINKS"] = str(tmp_path / "links")
    return make_wheel(tmp_path / "links", "wheelhouse-test-leaf")


def use_torch(repository, tmp_path, **options):
    make_fake_torch(tmp_path / "torches", **options)
    repository.configure(torch_index=(tmp_path / "torches").as_uri())


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import module", "No module named 'module'"),
        ("import packaging", "No module named 'packaging'"),
        ("raise ImportError('undefined symbol: _ZN3c10')", "ImportError: undefined symbol: _ZN3c10"),
        ("import ctypes; ctypes.string_at(0)", "Segmentation fault"),
        ("raise SystemExit", "Python ended with status 0"),
    ],
)
def test_a_failed_import_fails_the_row_with_the_real_error(repository, package, code, cause):
    package(code)
    assert cause in repository.run("up", status=1).stderr
    assert "has not passed the import check" in repository.run("publish", status=1).stderr
    assert repository.wheels() == []


def test_only_declared_dependencies_are_there(repository, package, leaf):
    package("import wheelhouse_test_leaf", before=f"pip install --no-index {leaf}")
    errors = repository.run("build", status=1).stderr
    assert "No module named 'wheelhouse_test_leaf'" in errors
    assert "add any other with a patch" in errors
    package("import wheelhouse_test_leaf", "Requires-Dist: wheelhouse-test-leaf\n")
    repository.run("up", env={"UV_OFFLINE": "1"})
    assert repository.records()[0]["import_check"] == {"modules": ["demo"], "driver": None}


def test_a_dependency_may_be_another_component(repository, package):
    repository.add_component("base")
    package("import base; assert base.VALUE == 'first'", "Requires-Dist: base\n")
    repository.run("up")
    assert len(repository.wheels()) == 2


def test_the_rows_torch_is_there_and_cannot_be_replaced(repository, package, tmp_path):
    use_torch(repository, tmp_path)
    code = "import sys; assert sys.modules['torch'].__version__ == '2.11.0+cu130'"
    package(code, "Requires-Dist: torch\n", requires_torch=True)
    repository.run("build")
    package(f"{code}; import ninja", requires_torch=True)
    assert "No module named 'ninja'" in repository.run("build", status=1).stderr
    package(code, "Requires-Dist: torch<2\n", requires_torch=True)
    assert "torch<2" in repository.run("build", status=1).stderr


def test_other_imports_are_checked_without_another_build(repository, package):
    package("", imports=["deno"])
    repository.run("build", status=1)
    repository.change(imports=["demo"])
    repository.run("build")
    repository.change(imports=["demo", "demo.ops"])
    assert "has not passed the import check" in repository.run("publish", status=1).stderr
    assert "No module named 'demo.ops'" in repository.run("build", status=1).stderr
    assert repository.builds == 1


def without_imports(repository):
    del repository.config["components"]["demo"]["imports"]
    repository.configure()


def test_without_imports_the_wheels_own_modules_are_imported(repository, package):
    package("raise ImportError('undefined symbol: _ZN3c10')")
    without_imports(repository)
    message = repository.run("up", status=1).stderr
    assert "`import demo` fails" in message
    assert "none with `imports: []`" in message
    package("")
    without_imports(repository)
    repository.run("up")
    assert repository.records()[0]["import_check"]["modules"] == ["demo"]


def test_a_row_that_was_published_with_nothing_imported_stays_current(repository, package):
    package("raise ImportError", imports=[])
    repository.run("up")
    without_imports(repository)
    assert repository.plan()[0]["action"] == "skip"


@pytest.mark.parametrize(
    ("code", "metadata", "reason"),
    [
        ("raise RuntimeError('No CUDA GPUs are available')", "", "it needs a GPU"),
        ("import absent", "Requires-Dist: wheelhouse-test-absent\n", "its dependencies cannot be installed"),
    ],
)
def test_a_found_module_that_cannot_be_checked_here_is_a_warning(repository, package, code, metadata, reason):
    package(code, metadata)
    repository.run("up", env={"UV_OFFLINE": "1"}, status=1)
    without_imports(repository)
    assert (
        f"`import demo` was not checked, as {reason}" in repository.run("up", env={"UV_OFFLINE": "1"}).stderr
    )
    assert repository.records()[0]["import_check"]["modules"] == []


@pytest.mark.parametrize(
    ("code", "metadata"),
    [
        ("import warnings; warnings.warn('CUDA driver is a stub library'); from . import _C", ""),
        ("import ctypes; ctypes.string_at(0)", "Requires-Dist: wheelhouse-test-absent\n"),
    ],
)
def test_neither_excuses_another_fault(repository, package, code, metadata):
    package(code, metadata)
    without_imports(repository)
    assert "`import demo` fails" in repository.run("up", env={"UV_OFFLINE": "1"}, status=1).stderr


def test_with_empty_imports_the_wheel_is_installed_alone(repository, package):
    package("raise ImportError", "Requires-Dist: wheelhouse-test-leaf\n", imports=[])
    repository.run("up")
    assert repository.records()[0]["import_check"] == {"modules": [], "driver": None}
    package("", "Requires-Python: >=4\n", imports=[])
    assert "cannot install the built wheels" in repository.run("build", status=1).stderr


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc on PATH")
def test_a_library_that_links_the_driver_loads_without_one(repository, package):
    package(
        "import ctypes; assert ctypes.CDLL(__path__[0] + '/libuser.so').start() in (0, 34, 100)",
        before="echo 'int cuInit(unsigned); int start(void) { return cuInit(0); }'"
        " | cc -shared -fPIC -xc - -lcuda -o libuser.so",
        tag=f"py3-none-linux_{repository.config['build_matrix'][0]['arch']}",
        requires_cuda=True,
    )
    repository.run("up")
    probe = subprocess.run([sys.executable, "-c", "import ctypes; ctypes.CDLL('libcuda.so.1')"], check=False)
    driver = "real" if probe.returncode == 0 else "stub"
    assert repository.records()[0]["import_check"]["driver"] == driver
