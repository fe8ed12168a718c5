import pytest

MATRIX = """\
build_matrix:
  - {cuda: 13.0.2, python: 3.12, torch: 2.11.0}
  - {cuda: 13.0.2, python: 3.12, torch: 2.11.0, arch: aarch64}
"""


@pytest.fixture
def check(wheelhouse):
    wheelhouse.write("build_scripts/plain.sh", "true\n")
    wheelhouse.write("ci/build_scripts/classic.sh", "true\n")
    wheelhouse.write("patches/fix.patch", "")
    wheelhouse.write("local/setup.py", "")
    wheelhouse.write(".gitmodules", '[submodule "x"]\n\tpath = third_party/sub\n\turl = /absent/sub.git\n')

    def run(status=0, **fields):
        fields = {"path": "local", "ref": "v1", "builder": "plain"} | fields
        lines = "".join(f"    {key}: {value}\n" for key, value in fields.items())
        wheelhouse.write("versions.yaml", f"{MATRIX}components:\n  a:\n{lines}")
        return wheelhouse("check", status=status)

    return run


@pytest.mark.parametrize(
    "fields",
    [
        {"patches": "[patches/fix.patch]", "sources": "[patches]"},
        {"path": "."},
        {"path": "third_party/sub", "builder": "classic"},
        {"path": "third_party/sub/python"},
        {"path": "", "url": "/absent/a.git"},
        {"path": "", "sdist": "a", "ref": "1.0"},
    ],
    ids=str,
)
def test_a_sound_file_passes_with_nothing_fetched(check, fields):
    result = check(**fields)
    assert (result.stdout, result.stderr) == ("versions.yaml is valid: 1 component, 2 rows\n", "")


@pytest.mark.parametrize("components", ["", "components:\n", "components: {}\n"])
def test_a_file_with_no_components_is_valid(wheelhouse, components):
    wheelhouse.write("versions.yaml", MATRIX + components)
    assert "0 components, 0 rows" in wheelhouse("check").stdout


@pytest.mark.parametrize(
    ("fields", "place", "cause"),
    [
        ({"builder": "absent"}, "8:14", "no build_scripts/absent.sh, nor ci/build_scripts/absent.sh"),
        ({"builder": "clasic"}, "8:14", "did you mean 'classic'?"),
        ({"builder": "plain.sh"}, "8:14", "did you mean 'plain'?"),
        ({"arch_overrides": "{aarch64: {builder: absent}}"}, "9:41", "no build_scripts/absent.sh"),
        ({"patches": "[patches/fix.patch, patches/fx.patch]"}, "9:34", "did you mean 'patches/fix.patch'?"),
        ({"patches": "[patches]"}, "9:15", "is not a file"),
        ({"path": "third_party/subway"}, "6:11", "give 'url' or list the path in .gitmodules"),
        ({"path": "local/setup.py"}, "6:11", "is not a folder"),
        ({"sources": "[kernels]"}, "9:15", "cannot find 'kernels'"),
        ({"path": "third_party/sub", "sources": "[local]"}, "9:14", "is a submodule"),
        ({"url": "a.git", "ref": "v1 v2"}, "7:10", "git allows no branch or tag named"),
    ],
)
def test_what_the_file_names_must_be_there(check, fields, place, cause):
    stderr = check(status=1, **fields).stderr
    assert stderr.startswith(f"error: versions.yaml:{place}: "), stderr
    assert cause in stderr


def test_a_link_may_not_lead_out_of_the_repository(wheelhouse, check, tmp_path):
    (tmp_path / "outside.sh").write_text("")
    (wheelhouse.folder / "link").symlink_to(tmp_path)
    (wheelhouse.folder / "build_scripts/link.sh").symlink_to(tmp_path / "outside.sh")
    assert (
        check(status=1, path="link", builder="link").stderr.count("leaves the repository through a link") == 2
    )


def test_a_script_with_windows_line_ends_is_named(wheelhouse, check):
    wheelhouse.write("build_scripts/plain.sh", 'source "$(dirname "$0")/common.sh"\n')
    wheelhouse.write("build_scripts/common.sh", "true\r\n")
    assert "build_scripts/common.sh has Windows line ends" in check(status=1).stderr


def test_problems_in_the_file_and_around_it_come_in_one_report(check):
    stderr = check(status=1, builder="absent", max_job=2, patches="[../a, b]").stderr
    assert stderr.startswith("error: versions.yaml has 4 problems\n"), stderr


@pytest.mark.parametrize(
    ("fields", "warning"),
    [
        ({"runs_on": "ubuntu-24.04"}, "cannot build the aarch64 row"),
        ({"job_timeout_minutes": 60}, "ends before the default build_timeout"),
        ({"arches": "[]"}, "never built"),
    ],
)
def test_what_is_valid_but_suspect_is_a_warning(check, fields, warning):
    stderr = check(**fields).stderr
    assert stderr.startswith("warning: versions.yaml:")
    assert warning in stderr
