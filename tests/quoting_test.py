"""Text from wheels, refs and indexes stays text in Markdown, YAML, shell lines and $GITHUB_OUTPUT.

Each output is read back by the program that would read it in earnest. index/browser_test.py does so for HTML.
"""

import json
import re
import subprocess
import xml.etree.ElementTree as ET

import cmarkgfm
import pytest
import yaml
from support.hostile import HOSTILE, HOSTILE_REF
from support.installing import here  # noqa: F401
from support.program import ROOT
from support.repository import target

RAW_HTML = cmarkgfm.Options.CMARK_OPT_UNSAFE


def rendered(markdown):
    """By GitHub's own renderer."""
    return ET.fromstring(f"<body>{cmarkgfm.github_flavored_markdown_to_html(markdown, RAW_HTML)}</body>")


@pytest.fixture
def hostile(repository):
    repository.upstream.git("tag", HOSTILE_REF)
    repository.change(ref=HOSTILE_REF, extra_env={"TEXT": f"{HOSTILE}\nname=value"})
    return repository


def test_the_plan_report(hostile):
    hostile.run("up")
    hostile.change(extra_env={})
    hostile.run("plan", "--report", "plan.md")
    [line] = rendered((hostile.folder / "plan.md").read_text()).findall("table/tbody/tr")
    cells = ["".join(cell.itertext()) for cell in line]
    assert (cells[1], cells[7]) == (HOSTILE_REF, hostile.plan()[0]["reason"])
    assert {element.tag for element in line.iter()} == {"tr", "td", "code"}
    # GitHub makes mentions, references and emoji of any text that is not code.
    assert not re.search(r"[@#]|:\S", line[7].text + "".join(code.tail or "" for code in line[7]))


def test_release_notes(hostile):
    [release] = json.loads(hostile.run("release-meta", "--python", "all").stdout)
    sentence, _, comment = release["notes"].partition("\n\n")
    assert [(it.tag, it.text) for it in rendered(sentence).find("p")] == [("code", HOSTILE_REF)]
    assert re.findall("--!?>", comment) == ["-->"]
    assert json.loads("\n".join(comment.splitlines()[1:-1])) == release["manifest"]


@pytest.mark.parametrize("store_kind", ["github"])
def test_the_notes_of_a_published_release(hostile, github):
    hostile.run("up")
    [release] = github.releases
    assert [it.text for it in rendered(release.body).find("p")] == [HOSTILE_REF, ".record.json"]


def test_github_output(hostile, tmp_path):
    hostile.change(runs_on=HOSTILE.replace(",", ""))
    output = {"GITHUB_OUTPUT": str(tmp_path / "output")}
    hostile.run("matrix", "--github-output", env=output)
    hostile.run("release-meta", "--python", "all", "--github-output", env=output)
    hostile.run("ci-plan", "--out", "plan.json", env=output)
    hostile.run("ci-batch", "plan.json", "1", env=output)
    lines = [line.partition("=") for line in (tmp_path / "output").read_text().splitlines()]
    assert [name for name, _, _ in lines] == ["matrix", "has_builds", "matrix", "batches", "rows"]
    assert json.loads(lines[0][2])[0]["ref"] == json.loads(lines[2][2])[0]["ref"] == HOSTILE_REF


def test_workflows(hostile):
    hostile.configure(build_matrix=[target(arch="riscv64")])
    hostile.change(runs_on="${{ secrets.LABEL }}", patches=["a'b: #c.diff"])
    assert "would evaluate the expression" in hostile.run("workflows", status=1).stderr
    hostile.change(runs_on="a'b: #c")
    hostile.run("workflows")
    texts = {path.name: path.read_text() for path in (hostile.folder / ".github/workflows").iterdir()}
    assert not any("onerror" in text for text in texts.values())
    workflow = yaml.load(texts["build-demo.yml"], yaml.BaseLoader)
    assert "a'b: #c.diff" in workflow["on"]["push"]["paths"]
    assert yaml.safe_load(texts["_run.yml"])["jobs"]["riscv64"]["runs-on"] == ["a'b: #c"]


@pytest.mark.parametrize("old", ["main", "'main'", '"main"'])
def test_versions_yaml(repository, old):
    file = repository.run.write("versions.yaml", yaml.dump(repository.config).replace(": main", f": {old}"))
    for ref in [HOSTILE_REF, "null", "1.10", "&a", "!b", "{c}"]:
        repository.upstream.git("tag", ref)
        repository.run("bump", "demo", ref)
        assert yaml.safe_load(file.read_text())["components"]["demo"]["ref"] == ref
    for ref in ["a\x85b", "a\u2028b"]:
        assert "is not one line" in repository.run("bump", "demo", ref, status=1).stderr


def test_a_builder_gets_variables_as_they_were_typed(hostile, tmp_path):
    script = hostile.folder / "build_scripts/plain.sh"
    hostile.run.write("build_scripts/common.sh", (ROOT / "build_scripts/common.sh").read_text())
    opening = 'source "$(dirname "$0")/common.sh"\nexport_extra_env\n'
    script.write_text(f'{opening}printf %s "$TEXT" >{tmp_path}/seen\n{script.read_text()}')
    hostile.run("build")
    assert (tmp_path / "seen").read_text() == f"{HOSTILE}\nname=value"


def test_what_doctor_says_to_run_and_to_paste(here, repository):  # noqa: F811
    repository.run("up")
    summary = json.loads((repository.site / "wheels.json").read_text())
    [wheel] = summary["stacks"][0]["wheels"]
    wheel["torch"] = HOSTILE
    (repository.site / "wheels.json").write_text(json.dumps(summary))
    index = here.report("--index", repository.site, "demo")["index"]
    for command in (index["pip"], index["uv_pip"], index["uv_add"]):
        printed = subprocess.check_output(f"printf '%s\\n' {command}", shell=True, text=True)
        assert printed.splitlines()[-1].removesuffix(".*") == f"torch=={HOSTILE}"

    wheel["file"] = "demo-1.0-cp27-cp27m-linux_x86_64.whl"
    (repository.site / "wheels.json").write_text(json.dumps(summary))
    text = here.doctor("--index", repository.site, "demo", status=1).stdout
    assert yaml.safe_load(text.split("build_matrix entry: ")[1].splitlines()[0])["torch"] == "X.Y.Z"
