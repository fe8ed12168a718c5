"""`wheelhouse explain`, and that it knows all that the program has."""

import fnmatch
import json
import re
import subprocess
import sys

import pytest
from support.program import ROOT
from support.wheels import make_wheel

ORCHESTRATOR = ROOT / "orchestrator"


def code_in(*folders):
    return "".join(file.read_text() for name in folders for file in (ORCHESTRATOR / name).rglob("*.[ch]pp"))


def names_of(wheelhouse, kind):
    entries = wheelhouse.json("explain", "--json")
    return {name for entry in entries if entry["kind"] == kind for name in entry["name"].split(", ")}


def test_the_codes_are_those_that_the_program_gives(wheelhouse):
    code = code_in("audit", "doctor", "jobs")
    word = r'"([a-z][a-z0-9+-]*)"'
    ways = [
        rf"\b(?:error|warning|fail|refuse)\(\s*{word},",
        rf"findings\.add\([^;\"]*{word},",
        rf"{word},\s+(?:Severity::|severity,)",
        rf"code = {word}",
    ]
    given = {found for way in ways for found in re.findall(way, code)}
    explained = names_of(wheelhouse, "code")
    assert len(given) > 45
    assert given - explained == set()
    assert explained - set(re.findall(word, code)) == set()


def test_the_variables_are_those_that_the_program_reads(wheelhouse):
    code = code_in(".")
    # Set by the system, by GitHub or Slurm for their jobs, or by wheelhouse for its own processes.
    not_for_users = """
        HOME XDG_CONFIG_DIRS XDG_CONFIG_HOME SLURMD_NODENAME RUNNER_ENVIRONMENT GITHUB_RUN_ID GITHUB_WORKSPACE
        GITHUB_STEP_SUMMARY ACTIONS_ID_TOKEN_REQUEST_URL WHEELHOUSE_OFFLINE WHEELHOUSE_DEVICE_STEP
        NVCC_APPEND_FLAGS NVCC_PREPEND_FLAGS
    """
    read = set(re.findall(r'\b(?:environment_)?variable\("(\w+)"', code))
    read |= set(re.findall(r'"(WHEELHOUSE_\w+)"', code))
    explained = names_of(wheelhouse, "variable")
    unexplained = {name for name in read if not any(fnmatch.fnmatchcase(name, one) for one in explained)}
    assert unexplained == set(not_for_users.split())

    # libcurl reads the proxies, and the conda client composes its names from conda's keys.
    code += (ORCHESTRATOR / "host/conda_client.py").read_text()
    own = [name for name in explained if "*" not in name and "proxy" not in name.lower()]
    assert [name for name in own if name not in code] == ["CONDA_CHANNEL_ALIAS"]


def test_the_keys_are_those_of_the_schema(wheelhouse):
    schema = wheelhouse.json("schema")
    maps = [schema, *(one for one in schema["definitions"].values() if "properties" in one)]
    keys = {name.split(".")[-1] for name in names_of(wheelhouse, "key")}
    assert keys == {key for one in maps for key in one["properties"]}


def test_the_defaults_that_it_names_change_nothing(wheelhouse):
    entries = [entry for entry in wheelhouse.json("explain", "--json") if "component" in entry["section"]]
    stated = {entry["name"]: entry["details"].get("default", "") for entry in entries}
    defaults = {key: value for key, value in stated.items() if re.fullmatch(r"true|false|\d+h?", value)}
    assert len(defaults) > 10
    wheelhouse.write("build_scripts/demo.sh", "")
    wheelhouse.write("demo/setup.py", "")
    seen = []
    for keys in ({}, defaults):
        component = {"path": "demo", "ref": "1", "builder": "demo"} | keys
        matrix = [{"cuda": "13.0.2", "python": "3.12", "torch": "2.11.0"}]
        wheelhouse.write(
            "versions.yaml", json.dumps({"build_matrix": matrix, "components": {"demo": component}})
        )
        seen.append([wheelhouse.json("matrix"), wheelhouse.json("plan", "--json")])
    assert seen[0] == seen[1]


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("[missing-gpu-arch]", "see docs/reference/codes.md#missing-gpu-arch"),
        ("undefined symbol", "undefined-symbol (code"),
        ("no kernel image", "The wheel has no code for this GPU"),
        ("CUDA error: no kernel image is available for execution on the device", "no code for this GPU"),
        ("ERROR: No matching distribution found for apex", "The index has no wheel"),
        ("max_jobs", "default: 1"),
        ("branch", "github.branch (key"),
        ("ccache_maxsize", "CCACHE_* (variable"),
        ("GH_TOKEN", "GITHUB_TOKEN, GH_TOKEN (variable"),
        ("gsplat", "source: the source release 1.5.3"),
    ],
)
def test_a_name_is_found_as_people_type_it(wheelhouse, typed, shown):
    assert shown in wheelhouse("explain", typed).stdout


def test_a_name_with_two_meanings_gets_both(wheelhouse):
    assert [entry["kind"] for entry in wheelhouse.json("explain", "python", "--json")] == ["code", "key"]


def test_an_unknown_name_gets_the_nearest(wheelhouse):
    assert "did you mean max_jobs?" in wheelhouse("explain", "max_job", status=2).stderr


def test_a_finding_names_its_page(wheelhouse, tmp_path):
    wheel = make_wheel(tmp_path).rename(tmp_path / "demo-9.0-py3-none-any.whl")
    page = "docs/reference/codes.md#name-mismatch"
    for command in ("audit", "doctor"):
        assert (
            f"[name-mismatch]\n    see `wheelhouse explain name-mismatch`, or {page}\n"
            in wheelhouse(command, wheel, status=1).stdout
        )
        assert f'"page": "{page}"' in wheelhouse(command, wheel, "--json", status=1).stdout


def test_a_failed_build_names_its_page(repository):
    repository.run.write("build_scripts/plain.sh", "exit 3\n")
    errors = repository.run("up", status=1).stderr
    assert (
        "\n  see `wheelhouse explain a-builder-failed`, or docs/troubleshooting.md#a-builder-failed\n"
        in errors
    )
    assert "`left no wheel in dist/`" in repository.run("explain", "a-builder-failed").stdout


def test_the_pages_that_come_from_the_program_are_up_to_date():
    subprocess.run([sys.executable, "tools/docs.py", "--check"], cwd=ROOT, check=True)
