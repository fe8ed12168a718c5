"""The `slurm` key and `--dry-run`, which need no cluster."""

import re

import pytest
from support.repository import ARCH, OTHER_ARCH, target

DRY_RUN = ("up", "--on", "slurm", "--dry-run")


def scripts(repository):
    """Each heading, with the options of its script."""
    parts = re.split(r"^# (JOB.*)\n#!/bin/sh\n", repository.run(*DRY_RUN).stdout, flags=re.MULTILINE)
    return [
        (title, re.findall(r"#SBATCH (.*)", text))
        for title, text in zip(parts[1::2], parts[2::2], strict=True)
    ]


def test_edges_become_dependencies_and_shards_an_array(repository):
    repository.add_component("base")
    repository.change(build_requires=["base"], shards=4, max_jobs=3, build_timeout="2h")
    repository.configure(slurm={"account": "lab", "partition": "cpu", "options": ["--qos=high"]})
    base, _, shards, build, check = scripts(repository)
    assert base[0].startswith("JOB1: base ")
    assert shards[0].endswith("4 shards, with --dependency=afterok:JOB1")
    assert build[0].endswith("with --dependency=afterok:JOB1,afterany:JOB3")
    assert "--array=1-4" in shards[1]
    assert build[1][-6:] == [
        *("--cpus-per-task=3", "--mem=5G", "--time=140"),
        *("--account=lab", "--partition=cpu", "--qos=high"),
    ]
    assert "--cpus-per-task=1" in check[1]
    assert not (repository.folder / ".wheelhouse").exists()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], ["--exclusive", "--mem=0", "--time=320"]),
        (["--cpus-per-task=8"], ["--mem-per-cpu=1G", "--time=320", "--cpus-per-task=8"]),
        (["--mem-per-cpu=2G", "--time=30"], ["--exclusive", "--mem-per-cpu=2G", "--time=30"]),
    ],
)
def test_auto_takes_a_whole_node_unless_the_options_say_otherwise(repository, options, expected):
    repository.change(max_jobs="auto")
    repository.configure(slurm={"options": options})
    build = scripts(repository)[0][1]
    assert build[build.index("--requeue") + 1 :] == expected


def test_each_cpu_has_its_partition_and_one_without_is_not_built(repository):
    matrix = [target(), target(arch=OTHER_ARCH)]
    repository.configure(build_matrix=matrix, slurm={"partition": {ARCH: "near", OTHER_ARCH: "far"}})
    assert [options[-1] for _, options in scripts(repository)[::2]] == ["--partition=near", "--partition=far"]
    repository.configure(slurm={"partition": "near"})
    assert f"`slurm.partition` names none for {OTHER_ARCH}" in repository.run(*DRY_RUN).stderr
    assert len(scripts(repository)) == 2


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"options": ["-p cpu"]}, "write one long option of sbatch"),
        ({"options": ["--qos high"]}, "write one long option of sbatch"),
        ({"options": ["--comment=a\nrm -r /"]}, "line"),
        ({"options": ["--export=ALL"]}, "could not follow its jobs with --export"),
        ({"partition": {"arm64": "a"}}, "aarch64"),
        ({"partition": ["a"]}, "partition"),
        ({"acount": "a"}, "did you mean 'account'?"),
    ],
)
def test_a_bad_setting_is_named_with_its_place(repository, settings, complaint):
    repository.configure(slurm=settings)
    assert re.search(
        rf"versions.yaml:\d+:\d+: .*{re.escape(complaint)}", repository.run(*DRY_RUN, status=1).stderr
    )


def test_wrong_usage_and_a_machine_without_slurm(repository, tmp_path):
    assert "write local or slurm" in repository.run("up", "--on", "pbs", status=2).stderr
    assert "--dry-run needs --on slurm" in repository.run("up", "--dry-run", status=2).stderr
    assert (
        "needs sbatch" in repository.run("up", "--on", "slurm", env={"PATH": str(tmp_path)}, status=1).stderr
    )
