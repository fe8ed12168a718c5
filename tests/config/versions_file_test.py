"""How versions.yaml is read: what is taken as its author meant it, and what is refused."""

import json

import pytest
from support.caps import capped

FILE = """\
build_matrix:
  - arch: x86_64
    cuda: "13.0.2"
    python: "3.10"
    torch: "2.11.0"
    cxx11_abi: "TRUE"
  - arch: aarch64
    cuda: "13.0.2"
    python: "3.12"
    torch: "2.11.0"
    cxx11_abi: "TRUE"
components:
  apex:
    path: apex
    ref: master
    builder: apex
    runs_on: ubuntu-24.04
    max_jobs: 2
    requires_cudnn: false
    torch_cuda_arch_list: "9.0"
    arch_overrides:
      aarch64:
        runs_on: ubuntu-24.04-arm
"""


def edited(old, new):
    assert old in FILE
    return FILE.replace(old, new, 1)


def with_line(line):
    """The file with one more setting of apex, on line 24."""
    return f"{FILE}    {line}\n"


def run(wheelhouse, content, status=0, **options):
    (wheelhouse.folder / "versions.yaml").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return wheelhouse("matrix", status=status, **options)


SAME = {
    "BOM": "\ufeff" + FILE,
    **{
        f"{encoding}{' with BOM' if mark else ''}": (mark + FILE.replace("\n", "\r\n")).encode(encoding)
        for encoding in ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
        for mark in ("", "\ufeff")
    },
    "CRLF": FILE.replace("\n", "\r\n"),
    "CR": FILE.replace("\n", "\r"),
    "no last newline": FILE.rstrip(),
    "trailing blanks": FILE.replace("\n", " \t\n"),
    "a blank line of tabs": edited("master\n", "master\n\t\t\n"),
    "no quotes": FILE.replace('"', ""),
    "single quotes": FILE.replace('"', "'"),
    "yes": FILE.replace('"TRUE"', "yes").replace("false", "No"),
    "true": FILE.replace('"TRUE"', "true").replace("false", '"FALSE"'),
    "number in quotes": edited("max_jobs: 2", 'max_jobs: "2"'),
    "document marks": f"%YAML 1.1\n---\n{FILE}...\n",
    "a last ---": f"---\n{FILE}---\n",
    "indented": "".join(f"  {line}" for line in FILE.splitlines(keepends=True)),
    "tagged": edited('"3.10"', "!!str 3.10"),
    "comment in Latin-1": "# caf\xe9\n".encode("latin-1") + FILE.encode(),
    "odd characters in comments": edited("master", "master # it\u2019s\u00a0\u201cnew\u201d") + "\t# tab\n",
    "GPU list as a list": edited('"9.0"', "[9.0]"),
    "default arch": edited("arch: x86_64\n    ", ""),
    "alias": "x-cuda: &cuda 13.0.2\n" + FILE.replace('"13.0.2"', "*cuda"),
    "merge": "x-a: &a {max_jobs: 2, ref: loses}\nx-b: &b {<<: *a}\n" + edited("max_jobs: 2", "<<: *b"),
    "merge list": "x-a: &a {max_jobs: 2}\nx-b: &b {max_jobs: 3}\n" + edited("max_jobs: 2", "<<: [*a, *b]"),
    "reference versions": FILE + "verl_reference_versions: {verl: v0.7.1}\n",
}


@pytest.mark.parametrize("form", SAME)
def test_a_file_as_people_save_it_gives_the_same_matrix(wheelhouse, form):
    assert run(wheelhouse, SAME[form]).stdout == run(wheelhouse, FILE).stdout


@pytest.mark.parametrize(
    ("content", "key", "value"),
    [
        (edited('"3.10"', "3.10"), "release_tag", "apex-master-py3.10"),
        (edited("master", "2.10"), "ref", "2.10"),
        (edited("master", "0123456"), "ref", "0123456"),
        (edited("master", "1234e56"), "ref", "1234e56"),
        (edited('"TRUE"', "TRUE"), "cxx11_abi", "TRUE"),
        (edited('"TRUE"', "off"), "cxx11_abi", "FALSE"),
        (edited("false", '"false"'), "requires_cudnn", "false"),
        (with_line('verify_wheel_archs: "false"'), "verify_wheel_archs", "false"),
        (with_line("extra_env:\n      A: \u2013 x"), "extra_env", r'{"A": "\u2013 x"}'),
        (with_line("extra_env:\n\t# why\n      A: |\n        #\tb"), "extra_env", r'{"A": "#\tb\n"}'),
        (with_line("arches: aarch64"), "arch", "aarch64"),
        (with_line("build_timeout: 10h\n    job_timeout_minutes: '660'"), "job_timeout_minutes", 660),
        (
            with_line("extra_env:\n      A: |\n        \tx\u00a0\n        ```"),
            "extra_env",
            r'{"A": "\tx\u00a0\n```\n"}',
        ),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_value_is_read_as_its_author_meant(wheelhouse, content, key, value):
    assert json.loads(run(wheelhouse, content).stdout)[0][key] == value


X86_ENTRY = "  - {{cuda: {}, python: 3.10, torch: 2.11.0, cxx11_abi: false}}\ncomponents:"

REFUSED = [
    (with_line("archs: [x86_64]"), "24:5", "unknown key 'archs' in component 'apex'; did you mean 'arches'?"),
    (with_line("python: 3.12"), "24:5", "did you mean 'python_versions'?"),
    (with_line("    ref: v1"), "24:9", "'ref' cannot be set in arch_overrides.aarch64"),
    (with_line("build_timeout: 10h"), "24:20", "10h does not fit in the job's 360 minutes"),
    (with_line("build_timeout: '7h '"), "24:20", "7h does not fit"),
    (with_line("build_timeout: 5 hours"), "24:20", "is not a time limit"),
    (edited("    path: apex\n", ""), "13:3", "component 'apex' has no 'path'"),
    (edited("    builder: apex\n", ""), "13:3", "has no 'builder'"),
    (edited(" master", ""), "13:3", "has no 'ref'"),
    (edited("builder", "buidler"), "16:5", "did you mean 'builder'?"),
    (edited('    cuda: "13.0.2"\n', ""), "2:5", "has no 'cuda'"),
    (with_line("ref: v2"), "24:5", "duplicate key 'ref', first set on line 15"),
    (FILE + "  apex: {}\n", "24:3", "duplicate key 'apex'"),
    (edited("components:", X86_ENTRY.format("13.0.2")), "12:5", "duplicate row: the entry on line 2"),
    (edited("components:", X86_ENTRY.format("13.0.1")), "12:5", "both give 'apex' a wheel"),
    (
        edited("ubuntu-24.04-arm", "[Linux, ' Self-Hosted']"),
        "23:18",
        "self-hosted runner may build only x86_64",
    ),
    (edited('"9.0"', "Hopper"), "20:27", "'Hopper' is not a GPU architecture"),
    (edited('"9.0"', "h100"), "20:27", "write its compute capability, 9.0"),
    (edited('"9.0"', "8.0;9.0A"), "20:27", "'9.0A' is not a GPU architecture"),
    (edited("master", "a/b") + "  apex-a: {path: a, builder: a, ref: b}\n", "24:38", "share the release tag"),
    (edited("master", "a..b"), "15:10", "git forbids the release tag"),
    (edited("master", "x.lock"), "15:10", "ends in .lock"),
    (edited("master", "x" * 300), "15:10", "too long"),
    (edited("master", "[a]"), "15:10", "'ref' must be one value"),
    (edited("path: apex", "path: a/../../b"), "14:11", "leaves the repository"),
    (edited("path: apex", "path: /etc"), "14:11", "leaves the repository"),
    (edited("path: apex", "path: a\\b"), "14:11", "separate folders with /"),
    (edited("builder: apex", "builder: ../../x"), "16:14", "leaves the repository"),
    (with_line("patches: [a.patch, ../b.patch]"), "24:24", "leaves the repository"),
    (with_line("sources: [..]"), "24:15", "leaves the repository"),
    (with_line("arches: [aarch46]"), "24:14", "did you mean 'aarch64'?"),
    (with_line("python_versions: [3.9]"), "24:23", "no entry of build_matrix has '3.9'"),
    (with_line("cuda_versions: [12.8.1]"), "24:21", "choose from 13.0.2"),
    (with_line("torch_versions: [2.11]"), "24:22", "no entry of build_matrix has '2.11'"),
    (with_line("  arm64: {}"), "24:7", "no entry of build_matrix has 'arm64'"),
    (edited("arch: aarch64", "arch: arm64"), "7:11", "did you mean 'aarch64'?"),
    (edited('"3.10"', "3.1"), "4:13", 'write "3.10"'),
    (edited('"13.0.2"', "cu130"), "3:11", "is not a CUDA version"),
    (edited('"2.11.0"', "latest"), "5:12", "is not a torch version"),
    (edited("false", "maybe"), "19:21", "neither true nor false"),
    (edited("max_jobs: 2", "max_jobs: 0"), "18:15", "whole number from 1"),
    (with_line("job_timeout_minutes: 6h"), "24:26", "whole number"),
    (with_line("url: a.git\n    sdist: a"), "25:5", "keep one"),
    (with_line("sdist: a"), "15:10", "'master' is not a version"),
    (with_line("url: a.git\n    sources: [b]"), "25:5", "lives in this repository"),
    (with_line("imports: [flash-attn]"), "24:15", "is not a module name"),
    (with_line("wheel_packages: a, b"), "24:21", "is not a package name"),
    (with_line("max_glibc: manylinux"), "24:16", "is not a glibc version"),
    (with_line("extra_env: [A=1]"), "24:16", "must be a map"),
    (with_line("extra_env: {A B: 1}"), "24:22", "not a variable's name"),
    (edited("ubuntu-24.04\n", "self-hosted, Linux\n"), "17:14", "write them as a list"),
    (edited("  apex:", "  all:"), "13:3", "cannot be called 'all'"),
    (edited("  apex:", "  ../a:"), "13:3", "cannot name a component"),
    (FILE + "release_tags: stak\n", "24:15", "did you mean 'stack'?"),
    (FILE + "torch_index: https://example.org/{cu}\n", "24:14", "only {cuda}"),
    (FILE + "index: {default_world: {cuda: 12.8, torch: 2.11}}\n", "24:9", "choose from cu130/torch2.11"),
    (FILE + "defaults: {}\n", "24:1", "start a key of your own with x-"),
    ("build_matrix: []\n", "1:1", "has 0 entries"),
    ("- a\n", "1:1", "must be a map"),
    ("", "1:1", "the file is empty"),
    ("# nothing yet\n", "1:1", "the file is empty"),
    (edited("    ref", "\tref"), "15:1", "indented with a tab"),
    (edited("ref: ", "ref:\u00a0"), "15:9", "no-break space"),
    (edited("master", "master\u200b"), "15:16", "zero-width"),
    (edited("master", "\u201cmaster\u201d"), "15:10", "curly quote"),
    (edited("master", "caf\xe9").encode("latin-1"), "15:10", "save the file as UTF-8"),
    (edited("master", "mas\x04ter"), "15:13", "control character (0x04)"),
    (with_line("imports:\n      \u2013 a"), "25:7", "typographic dash"),
    ("```yaml\n" + FILE, "1:1", "Markdown code fence"),
    ("<<<<<<< HEAD\n" + FILE, "1:1", "merge conflict"),
    (edited("master", '"master'), "15:10", "quote is not closed"),
    (with_line("url: 'a"), "24:10", "quote is not closed"),
    (edited("    builder", "     builder"), "16:13", "check the indentation"),
    (FILE + "---\na: b\n", "25:1", "a second YAML document"),
    (",", "1:1", "stray comma"),
    (with_line("<<: *absent"), "24:9", "must come before its alias"),
    (with_line("<<: text"), "24:5", "takes an alias of a map"),
    ("x-a: &a [*a]\n" + FILE, "1:10", "inside the value that it stands for"),
    (edited("master", "!env REF"), "15:10", "the YAML tag !env"),
]


@pytest.mark.parametrize(("content", "place", "cause"), REFUSED, ids=[case[2] for case in REFUSED])
def test_a_fault_is_refused_once_with_its_place_and_cause(wheelhouse, content, place, cause):
    result = run(wheelhouse, content, status=1)
    assert result.stderr.startswith(f"error: versions.yaml:{place}: "), result.stderr
    assert cause in result.stderr
    assert result.stdout == ""


def test_all_problems_are_shown_at_once_with_columns_in_characters(wheelhouse):
    content = with_line("extra_env: {A: é, B: [1]}").replace("max_jobs", "max_job")
    assert run(wheelhouse, content.encode("utf-16"), status=1).stderr == (
        "error: versions.yaml has 2 problems\n"
        "versions.yaml:18:5: unknown key 'max_job' in component 'apex'; did you mean 'max_jobs'?\n"
        "   18 |     max_job: 2\n"
        "      |     ^\n"
        "versions.yaml:24:26: B: a variable holds one value; put it in quotes\n"
        "   24 |     extra_env: {A: é, B: [1]}\n"
        "      |                          ^\n"
    )


def many_rows(count=1000, more=""):
    matrix = "".join(f"  - {{cuda: 13.0, python: 3.12, torch: 2.{n}}}\n" for n in range(1000))
    components = "".join(f"  c{n}: {{path: a, ref: a, builder: a, {more}}}\n" for n in range(count))
    return f"build_matrix:\n{matrix}components:\n{components}"


EXCESSES = {
    "larger than 1 MiB": FILE + "#" * (1 << 20),
    "nested more than 32": "a: " + "[" * 1_000_000,
    "32 levels deep": "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99)),
    "aliases expanded": "a0: &a0 x\n"
    + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(20)),
    "more than 32 MiB": f"a: &a {'x' * 500_000}\nb: [{'*a,' * 100_000}]",
    "more than 20000 rows": many_rows(),
    "more than 128 MiB": many_rows(1, f"extra_env: {{A: {'x' * 900_000}}}"),
    "no entry of build_matrix has": many_rows(1, f"torch_versions: [{'3.0,' * 50_000}]"),
    "no entry of build_matrix has '2.1": FILE.replace("2.11.0", "2.11.0+" + "a" * 300_000, 1).replace(
        "    max_jobs:", f"    torch_versions: [2.11.0+{'b' * 300_000}]\n    max_jobs:", 1
    ),
    "... and 4900 more": FILE + "".join(f"k{n}: 1\n" for n in range(5000)),
    "damaged UTF-16": FILE.encode("utf-16")[:-1],
}


@pytest.mark.parametrize("cause", EXCESSES)
def test_an_excess_is_refused_briefly(wheelhouse, cause):
    stderr = run(wheelhouse, EXCESSES[cause], status=1, preexec_fn=capped).stderr
    assert cause in stderr
    assert len(stderr) < 50_000


@pytest.mark.parametrize(
    ("name", "cause"), [("absent.yaml", "No such file"), (".", "is a folder"), ("/dev/zero", "larger than")]
)
def test_what_is_not_a_file_is_named(wheelhouse, name, cause):
    assert cause in wheelhouse("matrix", "--config", name, status=1).stderr
