"""The profiler hooks through verl's own get_torch_profiler, and the trace of profiler_start."""

import gzip
import json
import re
import shutil

import pytest
from support.program import ROOT

# What the proposed change to verl does, as edits of the installed one.
HOOKS = {
    "plugin/platform/platform_base.py": (
        "    def rollout_env_vars(",
        """\
    def torch_profiler_activity(self):
        return None

    def torch_profiler_content_name(self):
        return None

    def rollout_env_vars(""",
    ),
    "utils/profiler/config.py": (
        '        __support_contents = ["cuda", "cpu", "memory", "shapes", "stack"]\n',
        """\
        from verl.plugin.platform import get_platform

        __support_contents = ["cuda", "cpu", "memory", "shapes", "stack"]
        hooks = get_platform().torch_profiler_activity(), get_platform().torch_profiler_content_name()
        if None not in hooks:
            __support_contents.append(hooks[1])
""",
    ),
    "utils/profiler/torch_profile.py": (
        '    if not contents or "cuda" in contents:\n',
        """\
    import logging

    from verl.plugin.platform import get_platform

    hooks = get_platform().torch_profiler_activity(), get_platform().torch_profiler_content_name()
    if None not in hooks and (not contents or hooks[1] in contents):
        if "cuda" in contents:
            logging.warning('"cuda" is ignored')
        activities.append(hooks[0])
    elif not contents or "cuda" in contents:
""",
    ),
}


def edit_verl(host, edits):
    copy = shutil.copytree(host.verl, host.folder / "edited/verl")
    for name, (old, new) in edits.items():
        text = (copy / name).read_text()
        assert old in text, f"{name} has changed"
        (copy / name).write_text(text.replace(old, new))
    host.use_verl(copy.parent)


def traced_names(folder):
    """For each trace, oldest first."""
    paths = sorted(folder.rglob("*.json.gz"), key=lambda path: path.stat().st_mtime_ns)
    traces = [json.loads(gzip.decompress(path.read_bytes())) for path in paths]
    return [{event.get("name") for event in trace["traceEvents"]} for trace in traces]


def select(cases):
    """For each `contents`, the device that torch is asked to trace."""
    import sys

    import torch
    from verl.utils.profiler.config import TorchProfilerToolConfig
    from verl.utils.profiler.torch_profile import get_torch_profiler

    profile_class, found = torch.profiler.profile, []
    for contents in cases:
        print("contents:", contents, file=sys.stderr)
        try:
            config = TorchProfilerToolConfig(contents=list(contents))
        except AssertionError:
            found.append("refused")
            continue
        assert config.contents == contents
        profile = get_torch_profiler(config.contents, "traces")
        assert profile.record_shapes == ("shapes" in contents)
        assert torch.profiler.profile is profile_class
        devices = [each.name for each in profile.activities if each.name != "CPU"]
        found.append(f"{'+'.join(devices)} as {profile.use_device}" if devices else "none")
    return found, hasattr(get_torch_profiler, "__wrapped__")


@pytest.fixture(params=["released verl", "verl with hooks"])
def is_adapted(host, request):
    if request.param == "verl with hooks":
        edit_verl(host, HOOKS)
    return request.param == "released verl"


@pytest.mark.parametrize(
    ("platform", "keyword", "own"),
    [("intel", "xpu", "XPU as xpu"), ("cambricon", "mlu", "PrivateUse1 as privateuseone")],
)
def test_the_table_on_a_platform_with_both_hooks(host, is_adapted, platform, keyword, own):
    table = [
        ([], own),
        ([keyword], own),
        (["cpu", keyword, "shapes"], own),
        (["cuda"], "CUDA as cuda"),
        (["cpu", "shapes"], "none"),
        ([keyword, "npu"], "refused"),
        (["cuda", keyword], own),
    ]
    host.runtime("mlu", 0)
    outcome = host.run(select, [contents for contents, _ in table], VERL_PLATFORM=platform)
    assert outcome.value == [[expected for _, expected in table], is_adapted]
    before, _, last = outcome.log.rpartition("contents: ")
    assert '"cuda" is ignored' in last
    assert "is ignored" not in before


@pytest.mark.parametrize("platform", ["nvidia", "metax", "flagos", "one_hook"])
def test_the_table_on_a_platform_without_both_hooks(host, is_adapted, platform):
    host.plugin(
        "one_hook",
        """
        from verl.plugin.platform import PlatformRegistry

        @PlatformRegistry.register(platform="one_hook")
        class OneHook(PlatformRegistry.get("nvidia")):
            def torch_profiler_content_name(self):
                return "xpu"
        """,
    )
    outcome = host.run(select, [[], ["cuda"], ["xpu"], ["cuda", "xpu"], ["cpu"]], VERL_PLATFORM=platform)
    assert outcome.value[0] == ["CUDA as cuda", "CUDA as cuda", "refused", "refused", "none"]
    assert outcome.warnings == []


def profile_a_step(tool, tool_config, stages):
    """As verl's workers do it."""
    import contextlib

    import torch
    from omegaconf import OmegaConf
    from verl.utils.config import omega_conf_to_dataclass
    from verl.utils.profiler import DistProfiler, ProfilerConfig

    class Worker:
        @DistProfiler.annotate(role="stage")
        def stage(self, operator):
            getattr(torch, operator)(torch.ones(2, 2), torch.ones(2, 2))
            if operator == "sub":
                raise ZeroDivisionError

    target = {"torch": "TorchProfilerToolConfig", "nsys": "NsightToolConfig"}[tool]
    settings = OmegaConf.create({"_target_": f"verl.utils.profiler.config.{target}", **tool_config})
    config = ProfilerConfig(tool=tool, enable=True, all_ranks=True, save_path="traces")
    worker = Worker()
    worker.profiler = DistProfiler(0, config, omega_conf_to_dataclass(settings))
    worker.profiler.start()
    for operator in stages:
        with contextlib.suppress(ZeroDivisionError):
            worker.stage(operator)
    worker.profiler.stop()


def test_verls_torch_tool_writes_a_trace_for_the_keyword(host, is_adapted):
    outcome = host.run(profile_a_step, "torch", {"contents": ["cpu", "xpu"]}, ["mm"], VERL_PLATFORM="intel")
    [names] = traced_names(host.folder / "traces")
    assert {"stage", "aten::mm"} <= names
    assert "XPU is not available" in outcome.log
    assert outcome.warnings == []


@pytest.mark.parametrize(
    ("file", "old", "new", "finding"),
    [
        (
            "torch_profile.py",
            "def get_torch_profiler(",
            "def build(",
            "no get_torch_profiler takes `contents`",
        ),
        ("torch_profile.py", "contents", "wanted", "no get_torch_profiler takes `contents`"),
        (
            "torch_profile.py",
            "torch.profiler.profile(**",
            "torch.profiler.profiler.profile(**",
            "get_torch_profiler did not give torch.profiler.profile the CUDA activity",
        ),
        ("config.py", "__post_init__", "validate", "no TorchProfilerToolConfig validates `contents`"),
    ],
)
def test_the_adapter_steps_aside_on_a_verl_that_it_does_not_recognise(host, file, old, new, finding):
    def build():
        from verl.utils.profiler import torch_profile

        function = getattr(torch_profile, "get_torch_profiler", None) or torch_profile.build
        return function([], "traces").use_device

    edit_verl(host, {f"utils/profiler/{file}": (old, new)})
    outcome = host.run(build, VERL_PLATFORM="intel")
    assert outcome.value == ("xpu" if file == "config.py" else "cuda")
    assert outcome.warnings == [
        f"this verl is not recognised ({finding}), so its torch profiler may miss the device; "
        "the nsys profiler tool still gives a trace"
    ]
    assert host.run(build, VERL_PLATFORM="nvidia").warnings == []


@pytest.mark.parametrize("platform", ["intel", "cambricon", "metax"])
def test_verls_nsys_tool_writes_a_trace_of_the_step(host, platform):
    host.run(profile_a_step, "nsys", {}, ["mm", "add"], VERL_PLATFORM=platform, RANK="3")
    [names] = traced_names(host.folder / "outputs/profile")
    assert {"aten::mm", "aten::add"} <= names
    assert len(list(host.folder.glob(f"outputs/profile/{platform}_rank3_pid*"))) == 1


def test_in_discrete_mode_a_stage_that_raised_shares_the_next_ones_trace(host):
    variables = {"VERL_PLATFORMS_TRACE_DIR": "a/b", "VERL_PLATFORMS_TRACE_CONTENTS": "memory, shapes"}
    host.run(
        profile_a_step, "nsys", {"discrete": True}, ["mm", "sub", "add"], VERL_PLATFORM="intel", **variables
    )
    of_interest = {"aten::mm", "aten::sub", "aten::add", "[memory]"}
    assert [names & of_interest for names in traced_names(host.folder / "a/b")] == [
        {"aten::mm", "[memory]"},
        {"aten::sub", "aten::add", "[memory]"},
    ]


def test_a_trace_that_is_never_stopped_is_written_at_exit(host):
    host.run(profile_a_step, "nsys", {"discrete": True}, ["sub"], VERL_PLATFORM="intel", fork=False)
    [names] = traced_names(host.folder / "outputs/profile")
    assert "aten::sub" in names


def test_the_manuals_overrides_fit_verls_own_configuration(host):
    def compose(examples):
        import hydra
        from verl.utils.config import omega_conf_to_dataclass

        found = []
        for overrides in examples:
            with hydra.initialize_config_module("verl.trainer.config", version_base=None):
                config = hydra.compose("ppo_trainer", overrides)
            profiler = omega_conf_to_dataclass(config.actor_rollout_ref.actor.profiler)
            found.append([profiler.enable, profiler.tool, profiler.tool_config["torch"].contents])
        return found

    manual = (ROOT / "docs/verl-platforms/training.md").read_text().replace("\\\n", "")
    examples = [line.split() for line in re.findall(r"^    (global_profiler.*)", manual, re.MULTILINE)]
    outcome = host.run(compose, examples, VERL_PLATFORM="intel")
    assert outcome.value == [[True, "torch", ["cpu", "xpu"]], [True, "nsys", []], [True, "vtune", []]]


def start_and_stop():
    from verl.plugin.platform import get_platform

    try:
        get_platform().profiler_start()
    except (OSError, ValueError) as error:
        return str(error)
    return get_platform().profiler_stop()


def test_bad_trace_settings_are_errors_that_name_the_variable(host):
    outcome = host.run(start_and_stop, VERL_PLATFORM="intel", VERL_PLATFORMS_TRACE_CONTENTS="shape")
    assert outcome.value == (
        "VERL_PLATFORMS_TRACE_CONTENTS has shape; choose from memory, shapes, stack, or write none"
    )
    outcome = host.run(start_and_stop, VERL_PLATFORM="intel", VERL_PLATFORMS_TRACE_DIR="log/traces")
    assert outcome.value == (
        f"cannot make {host.folder}/log/traces (Not a directory); "
        "set VERL_PLATFORMS_TRACE_DIR to another folder"
    )


def test_a_running_torch_profiler_is_left_alone(host):
    def inside_another():
        import torch
        from verl.plugin.platform import get_platform

        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
            get_platform().profiler_start()
            get_platform().profiler_stop()
            with get_platform().nvtx_range("afterwards"):
                pass
        return [event.name for event in profile.events()]

    outcome = host.run(inside_another, VERL_PLATFORM="intel")
    assert outcome.value == ["afterwards"]
    assert outcome.warnings == ["profiler_start writes no trace, as another torch profiler is running"]


def test_cuda_compatible_hardware_also_signals_an_attached_tool(host):
    def signals():
        import torch
        from verl.plugin.platform import get_platform

        seen = []
        torch.cuda.profiler.start = lambda: seen.append("start")
        torch.cuda.profiler.stop = lambda: seen.append("stop")
        torch.cuda.nvtx.range_push = seen.append
        torch.cuda.nvtx.range_pop = lambda: seen.append("pop")
        get_platform().profiler_start()
        with get_platform().nvtx_range("range"):
            pass
        get_platform().profiler_stop()
        return seen

    host.runtime("cuda", 1)
    outcome = host.run(signals, VERL_PLATFORM="metax", VERL_PLATFORMS_TRACE_CONTENTS="none")
    assert outcome.value == ["start", "range", "pop", "stop"]
    assert not (host.folder / "outputs").exists()
