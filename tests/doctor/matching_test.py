"""Which wheel of an index `doctor` chooses, and why it refuses the others."""

import json

import pytest
from support.local_environment import A100, H100, problems
from support.program import PYTHON
from support.repository import ARCH, OTHER_ARCH
from support.wheels import make_wheel

CP = "cp" + PYTHON.replace(".", "")
TAG = f"{CP}-{CP}-linux_{ARCH}"


def wheel(version="1.0", tag=TAG, name="demo", **fields):
    blank = dict.fromkeys(["url", "sha256", "upload_time", "requires_python", "yanked", "ref", "commit"])
    built = {
        "cuda": "13.0.2",
        "torch": "2.11.0",
        "cxx11_abi": True,
        "gpu_archs": ["9.0"],
        "ptx_archs": [],
        "glibc": "2.17",
    }
    return (
        blank
        | built
        | {"file": f"{name}-{version}-{tag}.whl", "size": 1, "component": name, "audited": True}
        | fields
    )


def write_summary(here, *wheels, older=()):
    stacks = [
        {"cuda": "12.8", "torch": "2.9", "default": False, "wheels": list(older)},
        {"cuda": "13.0", "torch": "2.11", "default": True, "wheels": list(wheels)},
    ]
    here.run.write("site/wheels.json", json.dumps({"meta": {"format": 1}, "stacks": stacks}))


def package(here, *arguments, status=0):
    return here.report("--index", "site", *arguments, status=status)["index"]["packages"][0]


@pytest.mark.parametrize(
    ("fields", "code", "fix"),
    [
        (
            {"tag": f"{CP}-{CP}-linux_{OTHER_ARCH}"},
            "cpu",
            f'{{ arch: {ARCH}, python: "{PYTHON}", cuda: "13.0.2", torch: "2.11.0", cxx11_abi: "TRUE" }}',
        ),
        ({"tag": f"cp38-cp38-linux_{ARCH}"}, "python", f'python: "{PYTHON}"'),
        ({"requires_python": f">=3.8, !={PYTHON}.*"}, "python", "another Python"),
        ({"glibc": "2.100"}, "glibc", "manylinux"),
        ({"tag": f"{CP}-{CP}-manylinux_2_100_{ARCH}"}, "glibc", "manylinux"),
        ({"torch": "2.1.0"}, "torch", 'torch: "2.11.0"'),
        ({"cuda": "12.8.1"}, "cuda", 'cuda: "13.0.0"'),
        ({"gpu_archs": ["8.0", "10.0"]}, "gpu-arch", "add 9.0 to the torch_cuda_arch_list of demo"),
        ({"yanked": "it hangs"}, "yanked", ""),
    ],
)
def test_each_obstacle_is_named_with_its_cure(here, fields, code, fix):
    here.install_torch()
    here.add_nvidia(H100)
    write_summary(here, wheel())
    assert package(here, "demo")["problems"] == []
    write_summary(here, wheel(**fields))
    [problem] = package(here, "demo", status=1)["problems"]
    assert problem["code"] == code
    assert fix in (problem["fix"] or "")


@pytest.mark.parametrize(
    ("gpu", "cubins", "ptx", "severities"),
    [
        ("8.9", ["8.0"], [], []),
        ("8.0", ["8.6"], [], ["error"]),
        ("10.3", ["10.0a"], ["10.0a"], ["error"]),
        ("10.3", ["10.0f"], [], []),
        ("12.0", ["9.0"], ["9.0"], ["warning"]),
        ("8.0;9.0", ["9.0"], [], ["error"]),
    ],
)
def test_cudas_rules_decide_what_runs_on_a_gpu(here, gpu, cubins, ptx, severities):
    write_summary(here, wheel(torch=None, gpu_archs=cubins, ptx_archs=ptx))
    found = package(here, "--gpu-archs", gpu, status=int("error" in severities))
    assert [problem["severity"] for problem in found["problems"]] == severities


def test_ptx_needs_a_driver_as_new_as_its_toolkit(here):
    here.add_nvidia(H100)
    write_summary(here, wheel(torch=None, cuda="13.2.0", gpu_archs=["8.0"], ptx_archs=["8.0"]))
    assert "too old to compile" in problems(package(here, status=1))["ptx"]["message"]


def test_an_old_driver_leads_to_an_older_stack(here):
    here.add_nvidia(H100, driver="550.54.15", cuda="12.4")
    write_summary(here, wheel())
    assert 'cuda: "12.4.0"' in problems(package(here, status=1))["driver"]["fix"]
    write_summary(here, wheel(), older=[wheel(cuda="12.8.1", torch="2.9.1")])
    index = here.report("--index", "site")["index"]
    assert index["stack"] == "cu128/torch2.9"
    assert index["pip"].endswith(" demo==1.0 torch==2.9.1")


def test_a_named_tree_wins_only_among_equals(here):
    write_summary(here, wheel(), older=[wheel(cuda="12.8.1", torch="2.9.1")])
    tree = here.run.write("site/cu128/torch2.9/simple/index.html", "").parent
    assert here.report("--index", tree.as_uri())["index"]["stack"] == "cu128/torch2.9"
    here.install_torch()
    assert here.report("--index", tree)["index"]["stack"] == "cu130/torch2.11"


def test_an_older_version_can_be_pinned_but_an_older_build_cannot(here):
    here.add_nvidia(A100)
    write_summary(here, wheel("1.0", gpu_archs=["8.0"]), wheel("2.0"))
    assert "the newer 2.0 does not fit" in problems(package(here))["older"]["message"]
    assert "gpu-arch" in problems(package(here, "Demo>=1.5", status=1))
    write_summary(here, wheel("1.0", gpu_archs=["8.0"]), wheel("1.0-1"))
    assert package(here, status=1)["file"] == f"demo-1.0-1-{TAG}.whl"


def test_cuda_wheels_are_not_for_another_vendor(here):
    here.add_device("19e5", "d802", "120000")
    here.add_program("npu-smi", "true")
    write_summary(here, wheel(), wheel(name="pure", tag="py3-none-any", cuda=None, torch=None, gpu_archs=[]))
    index = here.report("--index", "site")["index"]
    assert "Huawei" in problems(index["packages"][0])["vendor"]["message"]
    assert index["uv_add"] == "uv add pure==1.0"
    here.doctor("--index", "site", "pure", "demo", status=1)


def test_a_wheel_without_an_audit_is_judged_by_its_name_and_tree(here):
    write_summary(here, wheel(audited=False, cuda=None, torch=None, gpu_archs=[]))
    assert list(problems(package(here))) == ["no-torch", "names-only"]


def test_a_misspelt_package_gets_a_suggestion(here):
    write_summary(here, wheel(name="flash_attn"))
    assert problems(package(here, "flash-atn", status=1))["absent"]["fix"] == "did you mean flash-attn?"


def test_a_package_may_be_named_twice(here):
    write_summary(here, wheel("1.0"), wheel("2.0"), wheel("3.0"))
    assert package(here, "demo>1", "Demo<3")["file"] == f"demo-2.0-{TAG}.whl"
    absent = problems(package(here, "demo", "demo>3", status=1))["absent"]
    assert absent["message"] == "no wheel of demo>3 was found"


def test_an_unreadable_gpu_list_names_its_wheel(here):
    write_summary(here, wheel(gpu_archs=["hopper"]))
    assert (
        f"wheels.json cannot be read for demo-1.0-{TAG}.whl"
        in here.doctor("--index", "site", status=1).stderr
    )


def test_a_plain_folders_site_is_judged_by_its_file_names(here):
    here.install_torch()
    for version in (
        "1.0+cu12torch2.8cxx11abitrue",
        "1.0+cu13torch2.11cxx11abitrue",
        "1.0+cu13torch2.9cxx11abitrue",
    ):
        make_wheel(here.run.folder / "wheels", version=version, tag=TAG)
    make_wheel(here.run.folder / "wheels", version="2.0", tag=TAG, metadata="Requires-Python: <3.8\n")
    here.run("index", "--store", "wheels", "--out", "site")
    index = here.report("--index", "site")["index"]
    assert index["uv_add"] == "uv add demo==1.0+cu13torch2.11cxx11abitrue torch==2.11.0"
    assert "GPU architectures are unknown" in problems(index)["names-only"]["message"]


@pytest.mark.parametrize("location", ["site", "site/simple", "site/cu132/torch2.13/simple/"])
def test_verl_wheelhouses_stacks_are_found_on_its_pages(here, location):
    worlds = {"cu132/torch2.13/": "2.0", "cu130/torch2.11/": "1.0", "": "2.0"}
    here.run.write("site/index.html", "".join(f'<a href="{world}simple/">{world}</a>' for world in worlds))
    for world, version in worlds.items():
        title = (
            f"verl-wheelhouse {world} simple index"
            if world
            else "verl-wheelhouse simple index (cu132/torch2.13)"
        )
        name = f"demo-{version}-{TAG}.whl"
        here.run.write(f"site/{world}simple/index.html", f'<title>{title}</title><a href="demo/">demo</a>')
        here.run.write(f"site/{world}simple/demo/index.html", f'<a href="/{name}#sha256:00">{name}</a>')
    assert here.report("--index", location)["index"]["uv_add"] == "uv add demo==2.0 'torch==2.13.*'"
    here.install_torch()
    assert here.report("--index", location)["index"]["uv_add"] == "uv add demo==1.0 torch==2.11.0"


@pytest.mark.parametrize(
    ("summary", "cause"),
    [
        (None, "there is no package index at site"),
        ("<html>", "wheels.json is damaged"),
        ('{"meta": {"format": 1}, "stacks": [{"cuda": 13}]}', "wheels.json is damaged"),
        ('{"meta": {"format": 2}}', "Upgrade wheelhouse"),
    ],
)
def test_an_unreadable_index_is_an_error(here, summary, cause):
    here.run.write("site/wheels.json" if summary else "site/notes.txt", summary or "")
    assert cause in here.doctor("--index", "site", status=1).stderr
    assert "neither a folder nor" in here.doctor("--index", "elsewhere", status=1).stderr
