"""What `doctor` reports of a machine."""

import platform
import shutil
import subprocess

import pytest
from support.local_environment import A100, H100, problems


def test_it_reports_the_machine(here):
    here.install_torch()
    here.add_nvidia(H100, H100, A100)
    here.add_device("10de", "22a3", "068000")  # An NVSwitch.
    assert here.doctor().stdout.splitlines() == [
        f"CPU          {platform.machine()}",
        f"glibc        {platform.libc_ver()[1]}",
        f"Python       {platform.python_version()}, {here.python}",
        "torch        2.11.0+cu130, CUDA 13.0, C++ ABI unknown",
        "Accelerator  NVIDIA, 3 PCI devices",
        "Driver       580.65.06, CUDA 13.0",
        "GPU          1 x NVIDIA A100-SXM4-80GB, compute capability 8.0",
        "GPU          2 x NVIDIA H100 80GB HBM3, compute capability 9.0",
    ]


@pytest.mark.parametrize("cxx11_abi", [True, False])
def test_torch_is_read_and_never_imported(here, cxx11_abi):
    torch = here.site_packages / "torch"
    (torch / "lib").mkdir(parents=True)
    (torch / "__init__.py").write_text("import os\nos._exit(1)\n")
    (torch / "version.py").write_text(
        "__all__ = ['__version__', 'cuda']\n__version__ = '2.6.0+cu124'\ncuda: Optional[str] = '12.4'\n"
    )
    subprocess.run(
        ["c++", f"-D_GLIBCXX_USE_CXX11_ABI={cxx11_abi:d}", "-shared", "-xc++", "-", "-olib/libc10.so"],
        input="#include <bits/stringfwd.h>\n"
        "namespace c10::detail {"
        "void torchCheckFail(const char*, const char*, unsigned, const std::string&) {} }",
        cwd=torch,
        text=True,
        check=True,
    )
    assert here.report()["machine"]["torch"] == {
        "version": "2.6.0+cu124",
        "cuda": "12.4",
        "cxx11_abi": cxx11_abi,
    }


def test_a_torch_in_the_current_folder_is_not_the_installed_one(here):
    here.run.write("torch/__init__.py", "")
    here.run.write("torch/version.py", "__version__ = '1.0'\n")
    assert here.report()["machine"]["torch"] is None


@pytest.mark.parametrize(
    ("vendor", "device", "command"),
    [
        ("AMD", ("1002", "74a1", "120000"), "rocm-smi "),
        ("Intel", ("8086", "0bd5", "038000"), "xpu-smi discovery"),
        ("Cambricon", ("cabc", "0370", "120000"), "cnmon info"),
        ("MetaX", ("9999", "4001", "038000"), "mx-smi "),
        ("Huawei", ("19e5", "d802", "120000"), "npu-smi info"),
    ],
)
def test_a_vendor_is_found_on_the_bus_and_confirmed_by_its_program(here, vendor, device, command):
    program, argument = command.split(" ")
    here.add_device(*device)
    here.add_device(*device)
    machine = here.report()["machine"]
    assert [(it["vendor"], it["pci_devices"], it["usable"]) for it in machine["accelerators"]] == [
        (vendor, 2, False)
    ]
    assert f"{program} is not on PATH" in problems(machine)["smi"]["message"]

    here.add_program(program, f'[ "$*" = "{argument}" ]')
    assert here.report()["machine"]["accelerators"][0]["usable"]


def test_other_devices_of_those_vendors_are_no_accelerators(here):
    here.add_device("8086", "1593", "020000")  # A network card.
    here.add_device("8086", "4680", "030000")  # Integrated graphics.
    here.add_device("8086", "4940", "0b4000")  # QuickAssist.
    here.add_device("19e5", "1711", "030000")  # A management console.
    here.add_device("1022", "1480", "060000")  # An AMD host bridge.
    (here.devices / "unreadable").mkdir()
    here.add_program("rocm-smi", "true")
    assert "Accelerator  none found" in here.doctor().stdout


def test_gpus_need_no_bus(here):
    here.add_nvidia(H100)
    shutil.rmtree(here.folder / "sys")
    assert here.report()["machine"]["gpu_archs"] == ["9.0"]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("/bin/sleep 600 & /bin/sleep 600", "did not answer within 1 s"),
        ('[ -z "$*" ] || /bin/sleep 600', "did not answer within 1 s"),
        (
            "echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18",
            "failed with status 18: Failed to initialize NVML: Driver/library version mismatch",
        ),
        ("kill -SEGV $$", "failed with status 139"),
        (r"printf '\377 no, idea\n,,\n'", "lists no GPU"),
    ],
)
def test_a_broken_smi_program_is_reported_with_the_rest(here, script, cause):
    here.add_device("10de", "2330", "030200")
    here.add_program("nvidia-smi", script)
    (here.folder / "sys/module/nvidia").mkdir(parents=True)
    (here.folder / "sys/module/nvidia/version").write_text("570.86.15\n")
    machine = here.report("--smi-timeout", "1")["machine"]
    assert cause in problems(machine)["smi"]["message"]
    assert machine["accelerators"][0]["driver"] == "570.86.15"
    assert machine["gpu_archs"] == []


def test_an_old_driver_is_too_old_for_torch_and_tells_no_capability(here):
    here.install_torch()
    here.add_nvidia(A100, driver="470.82.01", cuda="11.4", knows_capability=False)
    machine = here.report(status=1)["machine"]
    assert machine["accelerators"][0]["gpus"] == [{"name": A100[0], "compute_capability": None}]
    assert problems(machine)["driver"]["fix"] == "update the NVIDIA driver to 580 or newer"


def test_a_machine_may_have_no_python(wheelhouse):
    assert "not on PATH" in wheelhouse("doctor", env={"PATH": "/nonexistent"}).stdout
    assert "--python" in wheelhouse("doctor", "--index", ".", env={"PATH": "/nonexistent"}, status=1).stderr
    assert "is not a Python" in wheelhouse("doctor", "--python", "/bin/true", status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["demo"], "with --index"),
        (["--index", ".", "a/b"], "neither a package's name nor a .whl file"),
        (["--index", ".", "demo=1"], "not a version specifier"),
        (["--smi-timeout", "0"], "whole seconds"),
        (["--gpu-archs", "hopper"], "not a GPU architecture"),
    ],
)
def test_wrong_usage(here, arguments, cause):
    assert cause in here.doctor(*arguments, status=2).stderr
