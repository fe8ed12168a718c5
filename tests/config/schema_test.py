"""The JSON Schema and the reader of versions.yaml give the same verdicts."""

import copy
import json
import re

import pytest
import yaml
from jsonschema import Draft7Validator
from support.program import ROOT, shared_data

# Another test holds this file to what `wheelhouse schema` prints.
SCHEMA = json.loads((ROOT / "docs/versions.schema.json").read_text())
VALIDATOR = Draft7Validator(SCHEMA)

TARGET = {"cuda": "13.0.2", "python": "3.12", "torch": "2.11.0"}
COMPONENT = {"path": "a", "builder": "a", "ref": "1.0"}
FILE = {
    "build_matrix": [TARGET],
    "github": {"program": {"url": "a"}},
    "index": {"default_world": {}},
    "slurm": {},
}

VALUES = [
    *(None, True, 0, 2, "", "a", "Off", "auto", "90m", "stack", "aarch64", "3.12", "13.0.2", "1.0rc1"),
    *("8.0;9.0a+PTX", "a.b", "a-b", "a/b", "../a", "/a", "-a", "a,b", "a\nb", "github_a", "x://{cuda}"),
    *([], ["a"], [["a"]], {}, {"A": 1}, {"a-b": []}),
]

# What the schema cannot know: it depends on another entry, or on how a number was typed.
BETWEEN_ENTRIES = re.compile("no entry of build_matrix|does not fit in the job|there is no component")
VERSION_KEYS = re.compile("cuda|python|torch|max_glibc")


def keys_of(definition):
    return list(SCHEMA["definitions"].get(definition, SCHEMA)["properties"])


def disagreement(key, value, schema_accepts, complaints):
    if schema_accepts == (not complaints):
        return []
    is_number_for_version = type(value) is int and VERSION_KEYS.match(key)
    if schema_accepts and (is_number_for_version or all(map(BETWEEN_ENTRIES.search, complaints))):
        return []
    return [f"{key}: {value!r}: the schema {'accepts' if schema_accepts else 'refuses'} it; {complaints}"]


def complaints_about(wheelhouse, text):
    """As (line, message)."""
    wheelhouse.write("versions.yaml", text)
    with wheelhouse.start("matrix", "--list-components") as process:
        found = re.findall(r"versions\.yaml:(\d+):\d+: (.*)", process.communicate()[1])
    assert process.returncode == (1 if found else 0)
    return [(int(line), message) for line, message in found]


def test_the_schema_is_one_and_has_the_readers_keys():
    Draft7Validator.check_schema(SCHEMA)
    known = re.findall(
        r'\{"(\w+)", (?:texts?|maps?|boolean|number|anything),',
        (ROOT / "orchestrator/config/schema.cpp").read_text(),
    )
    maps = [SCHEMA, *SCHEMA["definitions"].values()]
    assert {key for one in maps for key in one.get("properties", ())} == {*known, "verl_reference_versions"}


@pytest.mark.parametrize(
    ("definition", "place"),
    [
        ("top", []),
        ("target", ["build_matrix", 0]),
        pytest.param("github", ["github"], marks=pytest.mark.full),
        pytest.param("program", ["github", "program"], marks=pytest.mark.full),
        pytest.param("slurm", ["slurm"], marks=pytest.mark.full),
        pytest.param("index", ["index"], marks=pytest.mark.full),
        pytest.param("default_world", ["index", "default_world"], marks=pytest.mark.full),
    ],
)
def test_they_agree_on_each_value_of_each_key(wheelhouse, definition, place):
    found = []
    for key in keys_of(definition):
        for value in VALUES:
            file = owner = copy.deepcopy(FILE)
            for step in place:
                owner = owner[step]
            owner[key] = value
            complaints = [message for _, message in complaints_about(wheelhouse, json.dumps(file))]
            found += disagreement(key, value, VALIDATOR.is_valid(file), complaints)
    assert found == []


@pytest.mark.parametrize("definition", ["component", "settings"])
def test_they_agree_on_each_value_in_a_component(wheelhouse, definition):
    found = []
    keys = keys_of(definition)
    for value in VALUES:
        changes = [{key: value} for key in keys]
        if definition == "settings":
            if value is None:
                continue  # It takes back the component's own value, so both count.
            changes = [{"arch_overrides": {"x86_64": change}} for change in changes]
        # One run judges them all, as each has a line of its own.
        lines = [f"  c{number}: {json.dumps(COMPONENT | change)}\n" for number, change in enumerate(changes)]
        said = complaints_about(
            wheelhouse, f"build_matrix: [{json.dumps(TARGET)}]\ncomponents:\n{''.join(lines)}"
        )
        for number, (key, change) in enumerate(zip(keys, changes, strict=True)):
            accepts = VALIDATOR.is_valid({"build_matrix": [TARGET], "components": {"c": COMPONENT | change}})
            found += disagreement(
                key, value, accepts, [message for line, message in said if line == number + 3]
            )
    assert found == []


@pytest.mark.parametrize(
    ("change", "is_valid"),
    [
        ({"x-anchors": {"a": 1}}, True),
        ({"anchors": {}}, False),
        ({"build_matrix": [{"cuda": 13.0, "python": 3.12, "torch": 2.11}]}, True),
        ({"build_matrix": [{"cuda": "13.0", "python": "3.12"}]}, False),
        ({"components": {"all": COMPONENT}}, False),
        ({"components": {"a": COMPONENT | {"archs": []}}}, False),
        ({"components": {"a": COMPONENT | {"url": "a", "sdist": "a"}}}, False),
        ({"components": {"a": COMPONENT | {"arch_overrides": {"x86_64": {"ref": "b"}}}}}, False),
        ({"components": {"a": {"ref": "1", "builder": "a"}}}, False),
        ({"components": {"a": {"ref": "1", "sdist": "a"}}}, False),
        (
            {"components": {"a": {"ref": 1, "arch_overrides": {"x86_64": {"path": "a", "builder": "a"}}}}},
            True,
        ),
    ],
    ids=str,
)
def test_they_agree_on_missing_and_unknown_keys(wheelhouse, change, is_valid):
    assert VALIDATOR.is_valid(FILE | change) == is_valid
    assert (complaints_about(wheelhouse, json.dumps(FILE | change)) == []) == is_valid


def test_the_schema_accepts_this_repositorys_file():
    VALIDATOR.validate(yaml.safe_load((ROOT / "versions.yaml").read_text()))


def test_the_schema_accepts_a_file_of_verl_wheelhouse():
    VALIDATOR.validate(yaml.safe_load(shared_data("classic.versions.yaml").read_text()))
