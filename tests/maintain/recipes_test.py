"""`recipes`, and `add` with no source. None of it needs a network."""

import ast

import pytest
import yaml
from support.components import SHIPPED
from support.program import ROOT

NAMES = sorted(folder.name for folder in (ROOT / "recipes").iterdir())


def entries(versions):
    return yaml.safe_load(versions.read_text())["components"]


def test_every_recipe_is_listed_with_how_far_it_was_run(wheelhouse):
    recipes = wheelhouse.json("recipes", "--json")
    assert [recipe["name"] for recipe in recipes] == NAMES
    listing = wheelhouse("recipes").stdout
    for recipe in recipes:
        written = yaml.safe_load((ROOT / "recipes" / recipe["name"] / "recipe.yaml").read_text())
        assert (recipe["version"], recipe["tested"]) == (written["component"]["ref"], written["tested"])
        assert recipe["tested"] in listing
        usage = wheelhouse("recipes", "--usage", recipe["name"]).stdout
        assert usage == (ROOT / "recipes" / recipe["name"] / "usage.py").read_text()
        assert ast.parse(usage).body


@pytest.mark.parametrize("arguments", [[], ["--gpus", "9.0"]])
def test_every_recipe_gives_a_valid_repository(wheelhouse, versions, arguments):
    for name in NAMES:
        # These two make the same package.
        if name != ("flash-attn" if arguments else "flash-attention"):
            wheelhouse("add", name, *arguments)
            script = wheelhouse.folder / "build_scripts" / f"{name.replace('-', '_')}.sh"
            assert script.read_bytes() == (ROOT / "recipes" / name / "build.sh").read_bytes()
    assert wheelhouse("check").stderr == ""
    wheelhouse("workflows", "--check")
    for patch in entries(versions)["megablocks"]["patches"]:
        assert (wheelhouse.folder / patch).read_bytes() == (
            ROOT / "recipes" / patch.split("/", 1)[1]
        ).read_bytes()
    if arguments:
        rows = wheelhouse.json("matrix", "--component", "all")
        assert {row["torch_cuda_arch_list"] for row in rows} == {"9.0"}
        assert entries(versions)["fast-hadamard-transform"]["enforce_arch_list"] is True


def test_this_repositorys_components_are_its_recipes(wheelhouse):
    versions = wheelhouse.write(
        "versions.yaml", (ROOT / "versions.yaml").read_text().split("\ncomponents:")[0]
    )
    upstream = {name: entry for name, entry in SHIPPED.items() if "url" in entry}
    for name, entry in upstream.items():
        wheelhouse("add", name)
        added = entries(versions)[name]
        if "python_versions" in added:
            added["python_versions"] = list(map(str, added["python_versions"]))
        # `path` is there for verl-wheelhouse's matrix.
        assert added | {"path": entry["path"]} == entry
        assert (ROOT / f"build_scripts/{entry['builder']}.sh").samefile(ROOT / "recipes" / name / "build.sh")


def test_a_recipe_is_fitted_to_the_matrix(wheelhouse, refused):
    versions = wheelhouse.write(
        "versions.yaml", 'build_matrix: [{cuda: 12.6.0, python: "3.11", torch: 2.7.1}]\n'
    )
    assert "that the matrix's CUDA knows" in wheelhouse("add", "apex", "--ref", "25.09").stdout
    apex = entries(versions)["apex"]
    assert (apex["torch_cuda_arch_list"], str(apex["ref"])) == ("7.5;8.0;8.6;9.0", "25.09")
    assert "arch_overrides" not in apex
    assert "requires Python >=3.12,<3.13" in refused("add", "megatron-bridge")


@pytest.mark.parametrize(
    ("arguments", "pairs"),
    [(["--gpus", "8.0 9.0 12.0"], {"9.0": "8.0"}), (["--gpus", "9.0"], None), (["--ref", "2.8.2"], None)],
)
def test_ptx_is_shared_only_as_it_was_compared(wheelhouse, versions, arguments, pairs):
    wheelhouse("add", "flash-attn", *arguments)
    assert entries(versions)["flash-attn"].get("ptx_from") == pairs


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("mamba", "did you mean mamba-ssm?"),
        ("casual-conv1d", "did you mean causal-conv1d?"),
        ("flash", "flash-attention or flash-attn or flash-mla or flashinfer?"),
        ("TransformerEngine", "did you mean transformer-engine?"),
        ("numpy", "`wheelhouse recipes` lists them"),
    ],
)
@pytest.mark.usefixtures("versions")
def test_an_unknown_name_gets_the_nearest(refused, name, advice):
    message = refused("add", name, status=2)
    assert advice in message
    assert "one of --url, --sdist and --path" in message
    assert advice in refused("recipes", "--usage", name, status=2)


def test_the_repositorys_own_files_are_never_replaced(wheelhouse, versions, refused):
    patch = wheelhouse.write("patches/megablocks/cub-3.patch", "ours")
    assert "cub-3.patch exists, and is not the recipe's" in refused("add", "megablocks")
    patch.unlink()
    script = wheelhouse.write("build_scripts/causal_conv1d.sh", "ours")
    assert "pass `--builder causal_conv1d`" in refused("add", "Causal_Conv1d")
    wheelhouse("add", "Causal_Conv1d", "--builder", "causal_conv1d")
    assert (script.read_text(), entries(versions)["Causal_Conv1d"]["sdist"]) == ("ours", "causal-conv1d")
    wheelhouse.write("build_scripts/common.sh", "export_extra_env() { :; }\nbuild_wheel() { :; }\n")
    assert "common.sh lacks ensure_cuda_cccl_include_path" in refused("add", "gsplat")
