"""Which platform verl's own get_platform gives, each case in a new process."""

import pytest

FAILS = "exit 9"
# Vendor: its device, SMI command, and the label of its own torch.
VENDORS = {
    "intel": ("xpu", "xpu-smi discovery", "xpu"),
    "cambricon": ("mlu", "cnmon info", None),
    "enflame": ("gcu", "efsmi", None),
    "moore_threads": ("musa", "mthreads-gmi", None),
    "biren": ("supa", "brsmi", None),
    "metax": ("cuda", "mx-smi", "metax3.3.0.2"),
    "iluvatar": ("cuda", "ixsmi", "corex.4.3.0"),
}


def chosen():
    from verl.plugin.platform import get_platform

    return get_platform().vendor_name


def install_software(host, vendor, devices):
    device, _, label = VENDORS[vendor]
    host.runtime(device, devices)
    if label:
        host.torch_build(label)


@pytest.mark.parametrize("fork", [True, pytest.param(False, marks=pytest.mark.full)])
@pytest.mark.parametrize("devices", [8, 0])
@pytest.mark.parametrize(
    ("nvidia_smi", "torch_build", "expected"),
    [
        (None, "cu130", "metax"),
        (FAILS, "cu130", "metax"),
        # When both programs work, torch tells whose devices torch.cuda drives.
        ("exit 0", "metax3.3.0.2", "metax"),
        ("exit 0", "cu130", "nvidia"),
    ],
)
def test_beside_a_working_mx_smi(host, nvidia_smi, torch_build, devices, expected, fork):
    host.smi("mx-smi")
    if nvidia_smi:
        host.smi("nvidia-smi", nvidia_smi)
    host.torch_build(torch_build)
    host.runtime("cuda", devices)
    outcome = host.run(chosen, fork=fork)
    assert (outcome.value, outcome.warnings) == (expected, [])


@pytest.mark.parametrize("process", ["worker", "cpu-only actor", "head node"])
@pytest.mark.parametrize("vendor", VENDORS)
def test_every_process_of_a_vendors_cluster_agrees(host, vendor, process):
    install_software(host, vendor, devices=4 if process == "worker" else 0)
    command = VENDORS[vendor][1]
    if process != "head node":
        host.smi(command.split()[0])
        host.smi("nvidia-smi", FAILS)
    outcome = host.run(chosen)
    assert (outcome.value, outcome.warnings) == (vendor, [])
    assert host.smi_runs() == ([] if process == "head node" else sorted([command, "nvidia-smi"]))


def test_the_vendor_with_hardware_beats_one_with_only_software(host):
    host.runtime("mlu", 0)
    host.runtime("supa", 0)
    host.smi("cnmon", FAILS)
    host.smi("brsmi")
    assert host.run(chosen).value == "biren"


def test_only_the_extension_whose_hardware_answers_is_loaded(host):
    host.module("torch_mlu", "open('loaded', 'w')")
    host.runtime("supa", 2)
    host.smi("brsmi")
    assert host.run(chosen).value == "biren"
    assert not (host.folder / "loaded").exists()


def test_a_runtime_that_makes_cuda_look_available(host):
    host.runtime("gcu", 2)
    host.runtime("cuda", 2)
    host.smi("nvidia-smi", FAILS)
    assert host.run(chosen).value == "enflame"


def test_a_runtime_that_raises_without_a_driver(host):
    host.module(
        "torch_mlu",
        """
        import fake_hardware, torch
        fake_hardware.add_backend("mlu", 0)
        torch.mlu.is_available = lambda: 1 / 0
        """,
    )
    outcome = host.run(chosen)
    assert outcome.value == "cambricon"
    assert outcome.warnings == ["could not ask torch.mlu for a device: ZeroDivisionError: division by zero"]


def test_failing_programs_and_broken_runtimes_are_no_sign(host):
    host.smi("mx-smi", FAILS)
    (host.programs / "ixsmi").write_bytes(b"\0")
    (host.programs / "ixsmi").chmod(0o755)
    host.module("torch_mlu", "raise OSError('libcndev.so: cannot open shared object file')")
    assert host.run(chosen).value == "nvidia"


def test_programs_that_hang_share_one_deadline_and_are_ended(host):
    def detect_twice():
        import time
        from pathlib import Path

        from verl.plugin.platform import PlatformRegistry, get_platform

        def has_ended(process):
            try:
                return ") Z " in Path(f"/proc/{process}/stat").read_text()
            except OSError:
                return True

        vendors = [get_platform().vendor_name, PlatformRegistry.get("flagos")().host.vendor_name]
        while not all(map(has_ended, Path("children").read_text().split())):
            time.sleep(0.01)
        return vendors

    # mx-smi answers only while the others run.
    host.smi("mx-smi", 'until [ "$(wc -l <children)" = 2 ]; do sleep 0.01; done')
    for program in ("nvidia-smi", "cnmon"):
        host.smi(program, "sleep 600 & echo $! >>children; wait")
    outcome = host.run(detect_twice, VERL_PLATFORMS_SMI_SECONDS="4")
    assert outcome.value == ["metax", "metax"]
    assert host.smi_runs() == ["cnmon info", "mx-smi", "nvidia-smi"]
    assert outcome.warnings == [
        f"{command} gave no answer in 4 s; set VERL_PLATFORM, or raise VERL_PLATFORMS_SMI_SECONDS"
        for command in ("cnmon info", "nvidia-smi")
    ]


@pytest.mark.parametrize("seconds", ["soon", "0", "nan"])
def test_a_bad_deadline_does_not_spoil_detection(host, seconds):
    host.smi("mx-smi")
    outcome = host.run(chosen, VERL_PLATFORMS_SMI_SECONDS=seconds)
    assert outcome.value == "metax"
    assert outcome.warnings == [
        f"VERL_PLATFORMS_SMI_SECONDS={seconds} is not a positive number of seconds; using 10"
    ]


@pytest.mark.parametrize(
    "name", ["intel", "cambricon", "metax", "flagos", "iluvatar", "enflame", "musa", "biren", "tpu"]
)
def test_verl_platform_forces_each_with_no_device(host, name):
    def start_as_the_trainer_does():
        import verl.trainer.constants_ppo  # noqa: F401
        from verl.utils.device import get_vendor

        return get_vendor()

    host.smi("nvidia-smi")
    outcome = host.run(start_as_the_trainer_does, VERL_PLATFORM=name)
    assert (outcome.value, outcome.warnings) == (
        {"musa": "moore_threads", "tpu": "google"}.get(name, name),
        [],
    )
    assert host.smi_runs() == []


def what_verl_uses():
    import sys

    import torch
    from verl.plugin.platform import get_platform
    from verl.utils.profiler.torch_profile import get_torch_profiler

    platform = get_platform()
    return {
        "platform": f"{type(platform).__module__}.{type(platform).__name__}",
        "activities": sorted(each.name for each in get_torch_profiler([], "traces").activities),
        "all_reduce": torch.distributed.all_reduce is torch.distributed.distributed_c10d.all_reduce,
        "runtimes": sorted({"torch_mlu", "flag_gems"} & set(sys.modules)),
    }


@pytest.mark.parametrize("devices", [8, 0])
@pytest.mark.parametrize("vendor", ["nvidia", "amd", "huawei"])
def test_nothing_changes_on_verls_own_hosts_even_with_others_software(host, vendor, devices):
    host.runtime("npu" if vendor == "huawei" else "cuda", devices)
    host.smi({"nvidia": "nvidia-smi", "amd": "rocm-smi", "huawei": "npu-smi"}[vendor])
    if vendor == "amd":
        host.torch_build("rocm7.0")
    host.runtime("mlu", 1)
    host.module("flag_gems", "")
    host.smi("mx-smi")
    host.smi("xpu-smi")

    with_plugin = host.run(what_verl_uses, USE_FLAGGEMS="1")
    assert with_plugin.value == host.run(what_verl_uses, VERL_USE_EXTERNAL_PLUGINS="none").value
    assert with_plugin.value["platform"].endswith({"nvidia": "CUDA", "amd": "ROCm", "huawei": "NPU"}[vendor])
    assert with_plugin.warnings == []


def test_a_plain_nvidia_host_runs_no_program_for_us(host):
    host.smi("nvidia-smi")
    assert host.run(chosen).value == "nvidia"
    assert host.smi_runs() == ["nvidia-smi"]


def test_an_nvidia_container_without_nvidia_smi_stays_nvidia(host):
    host.runtime("cuda", 8)
    host.runtime("mlu", 0)
    host.smi("xpu-smi")
    assert host.run(chosen).value == "nvidia"


def test_with_no_vendor_verls_workers_and_engines_behave_as_without_the_plugin(host):
    def use():
        import contextlib
        import io
        import os

        import torch
        from omegaconf import OmegaConf
        from verl.checkpoint_engine import CheckpointEngineRegistry
        from verl.single_controller.base import Worker
        from verl.trainer.constants_ppo import get_ppo_ray_runtime_env
        from verl.utils import device, distributed
        from verl.utils.kernel.linear_cross_entropy import linear_cross_entropy
        from verl.workers.engine import EngineRegistry

        def outcome(function, *arguments):
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                try:
                    return repr(function(*arguments)), printed.getvalue()
                except Exception as error:
                    return repr(error), printed.getvalue()

        config = OmegaConf.create({"trainer": {"device": "cpu"}})
        device.auto_set_device(config)
        Worker()
        return [
            config.trainer.device,
            {name: value for name, value in os.environ.items() if name.endswith(("_DEVICES", "_RANK"))},
            get_ppo_ray_runtime_env(),
            outcome(CheckpointEngineRegistry.get, "nccl"),
            outcome(EngineRegistry.get_engine_cls, "language_model", "fsdp2"),
            outcome(distributed.set_numa_affinity),
            outcome(linear_cross_entropy, torch.ones(1, 128), torch.ones(2, 128), torch.zeros(1).long()),
        ]

    worker = {"WORLD_SIZE": "1", "RANK": "0", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "0"}
    variables = worker | {"HIP_VISIBLE_DEVICES": "3", "USE_FLAGCX": "1"}
    with_plugin = host.run(use, **variables)
    assert with_plugin.value == host.run(use, VERL_USE_EXTERNAL_PLUGINS="none", **variables).value
    assert (with_plugin.value[1]["CUDA_VISIBLE_DEVICES"], with_plugin.warnings) == ("3", [])
