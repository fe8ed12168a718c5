"""This repository's versions.yaml, against verl-wheelhouse's classic matrix."""

import json
import re

from support.components import SHIPPED
from support.program import ROOT, shared_data

CONFIG = ["--config", ROOT / "versions.yaml"]


def test_it_passes_check_without_a_warning(wheelhouse):
    assert wheelhouse("check", *CONFIG).stderr == ""


def test_the_upstream_rows_are_the_classic_ones_but_for_jobs_runners_and_apexs_pin(wheelhouse):
    classic = json.loads(shared_data("classic.matrix.json").read_text())
    expected = [row | {"max_jobs": None} for row in classic if row["component"] != "deep-ep"]
    rows = json.loads(wheelhouse("matrix", "--component", "all", *CONFIG).stdout)
    assert len(expected) == 23
    hosted = {row["arch"]: row["runs_on"] for row in expected if row["component"] == "flash-attention"}
    for row in expected:
        row["runs_on"] = hosted[row["arch"]]
        if row["component"] == "apex":
            row |= {key: row[key].replace("master", SHIPPED["apex"]["ref"]) for key in ("ref", "release_tag")}
    assert [row | {"max_jobs": None} for row in rows if "url" in SHIPPED[row["component"]]] == expected


def test_no_row_waits_for_a_runner_of_ours_or_follows_a_default_branch(wheelhouse):
    rows = json.loads(wheelhouse("matrix", "--component", "all", *CONFIG).stdout)
    assert {json.loads(row["runs_on"]) for row in rows} == {"ubuntu-24.04", "ubuntu-24.04-arm"}
    assert not {row["ref"] for row in rows} & {"main", "master", "HEAD"}


def test_every_builder_pins_what_it_installs():
    scripts = [*ROOT.glob("build_scripts/*.sh"), *ROOT.glob("recipes/*/build.sh")]
    command = r"(?m)^ *(?:install_build_requirements|(?:python -m )?pip install) (.*)"
    words = [
        word
        for script in scripts
        for line in re.findall(command, script.read_text())
        for word in line.split()
    ]
    assert "psutil==7.0.0" in words
    assert [word for word in words if "==" not in word] == ["--quiet", '"$@"']
