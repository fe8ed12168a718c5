"""The wheel, and what loading it does and leaves undone."""

import subprocess
import sys
import zipfile

import pytest
from support.installers import install
from support.verl_host import DEVICES

OURS = [*DEVICES, "cpu"]

OTHER_PLATFORM = """
from verl.plugin.platform import PlatformRegistry
from verl.plugin.platform.platform_cuda import PlatformCUDA

@PlatformRegistry.register(platform={name!r})
class Other(PlatformCUDA):
    device_name = "other"
    vendor_name = "other"

    def is_platform_available(self, use_smi_check=False):
        return True
"""


def registered():
    from verl.plugin.platform import PlatformRegistry

    return PlatformRegistry.registered_names()


def chosen_with_engines():
    import verl.workers.engine  # noqa: F401
    from verl.utils.device import get_vendor

    return get_vendor()


def test_the_wheel_is_pure_and_typed_and_installs_nothing_else(installation):
    [wheel] = installation.folder.glob("store/*/*.whl")
    assert wheel.name.endswith("-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert "verl_platforms/py.typed" in archive.namelist()
        [metadata] = [archive.read(name).decode() for name in archive.namelist() if name.endswith("METADATA")]
    demands = [line for line in metadata.splitlines() if line.startswith("Requires-")]
    assert demands == ["Requires-Python: >=3.10", 'Requires-Dist: verl>=0.9.0 ; extra == "verl"']


@pytest.mark.parametrize(
    ("verl", "options", "status", "message"),
    [
        (None, [], 0, "it is not installed; install the vendor's torch, then verl 0.9.0 or later"),
        (None, ["--check"], 1, "it is not installed; install the vendor's torch, then verl 0.9.0 or later"),
        ("import torch", [], 1, "it cannot be imported (ModuleNotFoundError: No module named 'torch')"),
        ("__version__ = '0.8.0'", [], 1, "version 0.8.0 loads no plugins; install 0.9.0 or later"),
    ],
)
def test_the_command_without_a_usable_verl(installation, tmp_path, verl, options, status, message):
    install("uv", installation.index_url, tmp_path, "verl-platforms")
    if verl:
        (tmp_path / "verl").mkdir()
        (tmp_path / "verl/__init__.py").write_text(verl)
    command = [sys.executable, "-m", "verl_platforms", *options]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (status, "")
    assert result.stdout.splitlines()[-1] == f"Missing:     verl: {message}"


def test_loading_imports_no_runtime_runs_no_program_and_fixes_no_platform(host):
    def load():
        import sys

        import torch
        import verl.utils.profiler.torch_profile
        from verl.plugin.platform import PlatformRegistry, platform_manager

        verl.utils.profiler.config.TorchProfilerToolConfig()
        for name in PlatformRegistry.registered_names():
            PlatformRegistry.get(name)()
        assert platform_manager._current_platform is None
        assert torch.distributed.all_reduce is torch.distributed.distributed_c10d.all_reduce
        return sorted(sys.modules)

    for device in ("mlu", "gcu", "musa", "supa"):
        host.runtime(device, 1)
    host.module("flag_gems", "")
    host.smi("mx-smi")
    outcome = host.run(load, USE_FLAGGEMS="1")
    unwanted = {"torch_mlu", "torch_gcu", "torch_musa", "torch_supa", "flag_gems", "verl.workers.engine"}
    assert "verl_platforms.plugin" in outcome.value
    assert unwanted.isdisjoint(outcome.value)
    assert (host.smi_runs(), outcome.warnings) == ([], [])


@pytest.mark.parametrize(("policy", "expected"), [("auto", OURS), ("VERL_Platforms", OURS), ("none", [])])
def test_verls_filter_of_plugins(host, policy, expected):
    names = host.run(registered, VERL_USE_EXTERNAL_PLUGINS=policy).value
    assert names == [*expected, "nvidia", "huawei", "amd"]


@pytest.mark.parametrize("module", ["base", "vendors", "plugin", "contract"])
def test_importing_one_of_our_modules_before_verl(host, module):
    host.setup.append(f"import verl_platforms.{module}")
    outcome = host.run(registered)
    assert (outcome.value[: len(OURS)], outcome.warnings) == (OURS, [])


def test_a_later_plugin_can_still_be_detected(host):
    host.plugin("other", OTHER_PLATFORM.format(name="other"))
    assert host.run(registered).value[-1] == "other"
    assert host.run(chosen_with_engines).value == "other"


def test_an_earlier_plugin_keeps_its_name(host):
    host.plugin("other", OTHER_PLATFORM.format(name="metax"), first=True)
    outcome = host.run(chosen_with_engines, VERL_PLATFORM="metax")
    assert outcome.value == "other"
    assert outcome.warnings == ["other has registered the platform metax already, and keeps it"]


def test_a_later_plugin_that_takes_a_name_can_register_its_engines(host):
    def engine_keys():
        from verl.workers.engine import EngineRegistry

        return {str(key): cls.__name__ for key, cls in EngineRegistry._engines["value_model"]["fsdp"].items()}

    own_engine = """
from verl.workers.engine import BaseEngine, EngineRegistry
EngineRegistry.register("value_model", "fsdp", device="xpu", vendor="intel")(BaseEngine)
"""
    host.plugin("other", OTHER_PLATFORM.format(name="intel") + own_engine)
    assert host.run(engine_keys).value["('xpu', 'intel')"] == "BaseEngine"


def test_engines_that_were_imported_first_are_added_to_and_a_clash_is_a_warning(host):
    def engines():
        from verl.workers.engine import EngineRegistry

        return [
            EngineRegistry.get_engine_cls("value_model", backend).__name__ for backend in ("fsdp", "fsdp2")
        ]

    host.module(
        "early",
        """
        from verl.workers.engine import BaseEngine, EngineRegistry
        EngineRegistry.register("value_model", "fsdp", device="xpu", vendor="intel")(BaseEngine)
        """,
    )
    outcome = host.run(
        engines, VERL_USE_EXTERNAL_MODULES="early", VERL_ENGINE_DEVICE="xpu", VERL_ENGINE_VENDOR="intel"
    )
    assert outcome.value == ["BaseEngine", "IntelFSDPEngineWithValueHead"]
    [warning] = outcome.warnings
    assert warning.startswith("could not register the fsdp engine of intel for value_model: AssertionError: ")


def test_one_platform_failing_to_register_is_a_warning_and_spares_the_others(host):
    host.module(
        "refusing",
        """
        from verl.plugin.platform import PlatformRegistry
        real = PlatformRegistry.register

        def register(platform):
            if platform == "cambricon":
                raise KeyError("no room")
            return real(platform)

        PlatformRegistry.register = register
        """,
    )
    outcome = host.run(registered, VERL_USE_EXTERNAL_MODULES="refusing")
    assert set(OURS) - set(outcome.value) == {"cambricon"}
    assert outcome.warnings == ["could not register Cambricon: KeyError: 'no room'"]


def test_failing_to_load_at_all_is_a_warning(host):
    host.module("changed", "import verl.plugin.platform; del verl.plugin.platform.PlatformBase")
    outcome = host.run(registered, VERL_USE_EXTERNAL_MODULES="changed")
    assert outcome.warnings[0].startswith(
        "could not register its platforms: ImportError: cannot import name 'PlatformBase'"
    )
