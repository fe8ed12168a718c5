"""The contract over every vendor, the manual's table and guide, and `python -m verl_platforms`."""

import re

import pytest
from support.program import ROOT
from support.verl_host import DEVICES, command

MANUAL = (ROOT / "docs/verl-platforms/README.md").read_text()
GUIDE = (ROOT / "docs/verl-platforms/vendors.md").read_text()


def test_every_vendor_keeps_the_contract_with_no_device_and_no_runtime(host):
    host.with_megatron()
    outcome = host.run(command, "--check")
    assert outcome.value == [0, [f"{name}: keeps the contract, without a device" for name in DEVICES]]
    assert outcome.warnings == []


@pytest.mark.parametrize("devices", [0, 2])
def test_every_extension_keeps_the_contract_on_its_runtime(host, devices):
    names = {"mlu": "cambricon", "gcu": "enflame", "musa": "musa", "supa": "biren"}
    for device in names:
        host.runtime(device, devices)
    outcome = host.run(command, "--contract-only", "--check", *names.values())
    condition = "with" if devices else "without"
    assert outcome.value == [
        0,
        [f"{name}: keeps the contract, {condition} a device" for name in names.values()],
    ]
    assert outcome.warnings == []


def test_the_contract_finds_each_kind_of_fault(host):
    def faults():
        import os

        import torch
        from verl_platforms.contract import violations
        from verl_platforms.vendors import Cambricon

        changes = [
            {"__init__": lambda self, rank: None},
            {"__init__": lambda self: setattr(torch.distributed, "all_reduce", print)},
            {"__init__": lambda self: os.environ.update(CNCL_LOG="1")},
            {"communication_backend_name": lambda self: None},
            {"device_count": lambda self: 0},
            {"get_device_capability": lambda self: {"has_fp16": True}},
            {"ray_resource_name": lambda self: "CARD"},
            {"rollout_env_vars": lambda self: {"THREADS": 1}},
            {"empty_cache": lambda self: 1 / 0},
            {"torch_profiler_content_name": lambda self: None},
            {"nvtx_range": lambda self, msg: None},
            {"vendor_name": "mistyped"},
            {"set_device": lambda self, index: None},
        ]
        return [violations(type("Faulty", (Cambricon,), change)) for change in changes]

    host.runtime("mlu", 2)
    expected = [
        "constructor: TypeError: ",
        "constructor: it patches torch.distributed, but verl constructs platforms on others' hosts too",
        "constructor: it changes the environment",
        "names: communication_backend_name gives None",
        "availability: device_count gives 0, against is_available",
        "capability: {'has_fp16': True} is neither (major, minor) nor (None, None)",
        "ray: verl counts a cluster's CARD resources as zero",
        "ray: rollout_env_vars['THREADS'] gives 1",
        "housekeeping: ZeroDivisionError",
        "profiler hooks: verl ignores one of the two without the other",
        "profiling: ",
        "engines: verl finds none for language_model fsdp, language_model fsdp2, value_model fsdp,",
        "device: set_device(1) does not change current_device",
    ]
    for found, start in zip(host.run(faults).value, expected, strict=True):
        assert found[0].startswith(start)


def test_the_manuals_table_is_what_the_platforms_say(host):
    def rows():
        from verl.plugin.platform import PlatformRegistry
        from verl_platforms.detection import declared_vendors

        found = []
        for vendor in declared_vendors():
            platform = PlatformRegistry.get(vendor.name)()
            assert platform.ray_resource_options(2) == {"num_gpus": 2} or vendor.name == "cpu"
            unset = [name.removeprefix("RAY_EXPERIMENTAL_NOSET_") for name in platform.ray_noset_envvars()]
            software = vendor.extension or (vendor.torch_build and f"+{vendor.torch_build}")
            row = [
                vendor.name,
                platform.device_name,
                platform.vendor_name,
                software,
                vendor.smi,
                platform.communication_backend_name(),
                platform.visible_devices_envvar(),
                "same" if unset == [platform.visible_devices_envvar()] else ", ".join(unset),
                "yes" if platform.is_ipc_supported() else "no",
            ]
            found.append(row)
        return found

    table = MANUAL.split("\n| Platform |")[1].split("\n\n")[0].replace("`", "").splitlines()[2:]
    assert [[cell.strip() for cell in line.split("|")[1:-1]] for line in table] == host.run(rows).value


@pytest.mark.parametrize(
    ("name", "device", "capability"),
    [("cambricon", "mlu", [5, 0]), ("metax", "cuda", [5, 0]), ("intel", "xpu", [None, None])],
)
def test_verls_calls_reach_the_runtime(host, name, device, capability):
    def use():
        import fake_hardware
        import torch
        from verl.plugin.platform import get_platform
        from verl.utils import device

        torch.cuda.memory._set_allocator_settings = lambda text: fake_hardware.calls.append(
            ["allocator", text]
        )
        platform = get_platform()
        assert device.get_torch_device() is getattr(torch, device.get_device_name())
        platform.set_device(1)
        platform.synchronize()
        platform.synchronize(0)
        platform.manual_seed(7)
        platform.manual_seed_all(8)
        platform.empty_cache()
        device.set_expandable_segments(True)
        calls = [" ".join(map(str, call)) for call in fake_hardware.calls]
        return calls, device.get_device_id(), platform.device_count(), device.get_device_capability()

    host.runtime(device, 2)
    calls = [
        "set_device 1",
        "synchronize",
        "synchronize 0",
        "manual_seed 7",
        "manual_seed_all 8",
        "empty_cache",
    ]
    if name != "intel":
        calls.append("allocator expandable_segments:True")
    assert host.run(use, VERL_PLATFORM=name).value == [calls, 1, 2, capability]


def test_the_manual_says_for_each_platform_how_far_each_feature_has_run():
    table = MANUAL.split("\n| Feature |")[1].split("\n\n")[0].replace("`", "").splitlines()
    platforms, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in table)
    assert platforms == ["cpu", *DEVICES]
    for _, on_the_cpu, *others in rows:
        assert len(others) == len(DEVICES)
        assert on_the_cpu in ("real", "never", "n/a")
        assert set(others) <= {"stand-in", "never", "n/a"}


def test_an_allocator_that_refuses_is_one_warning(host):
    def set_twice():
        from verl.utils.device import get_torch_device, set_expandable_segments

        get_torch_device().memory._set_allocator_settings = lambda text: 1 / 0
        set_expandable_segments(True)
        set_expandable_segments(True)

    host.runtime("mlu", 1)
    assert host.run(set_twice).warnings == [
        "could not give the allocator of torch.mlu expandable_segments:True: "
        "ZeroDivisionError: division by zero"
    ]


def test_using_a_missing_runtime_says_what_to_install(host):
    def use():
        from verl.utils.device import get_device_id

        try:
            get_device_id()
        except RuntimeError as error:
            return str(error)

    assert host.run(use, VERL_PLATFORM="cambricon").value == (
        "platform cambricon: torch_mlu cannot be imported "
        "(ModuleNotFoundError: No module named 'torch_mlu'); install the vendor's torch packages"
    )


def test_the_guide_gives_a_working_platform_in_under_40_lines(host):
    blocks = dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", GUIDE, re.DOTALL))
    assert list(blocks) == ["acme_verl.py", "pyproject.toml", "test_acme.py"]
    assert sum(len(block.splitlines()) for block in blocks.values()) < 40
    project = host.folder / "acme"
    project.mkdir()
    for name, text in blocks.items():
        (project / name).write_text(text)
    host.install(project)
    host.runtime("acme", 2)
    host.smi("acme-smi")

    status, lines = host.run(command).value
    assert status == 0
    assert {"Platform: acme", "Engine: fsdp2 value_model FSDPEngineWithValueHead"} <= set(lines)
    check = [command, "--contract-only", "--check"]
    assert host.run(*check, "acme").value == [0, ["acme: keeps the contract, with a device"]]
    host.setup += [blocks["test_acme.py"], "test_contract()"]
    assert host.run(*check).value[1][9:] == ["acme: keeps the contract, with a device"]


def test_the_report_is_the_one_in_the_manual(host):
    host.smi("cnmon")
    host.runtime("mlu", 0)
    example = MANUAL.split("$ python -m verl_platforms\n")[1].split("\n\n")[0]
    status, lines = host.run(command).value
    assert status == 0
    assert re.fullmatch(r"Versions: verl 0\.9\.\d, torch \S+", lines[0])
    assert lines[1:] == [" ".join(line.split()) for line in example.splitlines()][1:]


@pytest.mark.parametrize(
    ("variables", "status", "expected"),
    [
        (
            {},
            0,
            ["Platform: nvidia", "Why: verl falls back to it (mx-smi fails with status 9; nvidia-smi is not"],
        ),
        (
            {"VERL_PLATFORM": "mlu"},
            1,
            ["Error: VERL_PLATFORM: Unknown platform 'mlu'. Registered: ('intel',"],
        ),
        (
            {"VERL_PLATFORM": "biren"},
            0,
            ["Why: VERL_PLATFORM names it", "Missing: the runtime: torch_supa cannot"],
        ),
        ({"USE_FLAGGEMS": "1"}, 0, ["FlagGems: switched on, but training uses it only with"]),
        ({"VERL_USE_EXTERNAL_PLUGINS": "none"}, 0, ["Missing: this plugin: verl did not load it"]),
        ({"VERL_ENGINE_DEVICE": "xpu"}, 1, ["Error: No engine registered for device='xpu', vendor='nvidia'"]),
        (
            {
                "VERL_PLATFORM": "flagos",
                "USE_FLAGGEMS": "1",
                "USE_FLAGCX": "1",
                "TRAINING_FL_FLAGOS_BLACKLIST": "mm",
            },
            0,
            [
                "Platform: flagos, on nvidia",
                "FlagGems: all operators but mm",
                "Missing: flag_gems",
                "Missing: flagcx",
            ],
        ),
        (
            {"VERL_PLATFORM": "flagos", "USE_FLAGGEMS": "1"}
            | {f"TRAINING_FL_FLAGOS_{kind}LIST": "mm" for kind in ("WHITE", "BLACK")},
            1,
            ["Error: engines: ValueError: TRAINING_FL_FLAGOS_WHITELIST and "],
        ),
    ],
)
def test_the_report_gives_reasons(host, variables, status, expected):
    host.smi("mx-smi", "exit 9")
    found_status, lines = host.run(command, **variables).value
    assert found_status == status
    for start in expected:
        assert any(line.startswith(start) for line in lines), lines


def test_checking_an_unknown_platform_is_wrong_usage(host):
    outcome = host.run(command, "--check", "mlu")
    assert outcome.value == [2, []]
    assert "no platform is called mlu; verl has intel, cambricon," in outcome.log
