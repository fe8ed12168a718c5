"""verl's own GRPO entry point under real Ray, and the documented commands."""

import gzip
import json
import re
import shlex

import pytest
from support.program import ROOT
from support.verl_host import metrics

pytestmark = pytest.mark.full

MANUAL = (ROOT / "docs/verl-platforms/training.md").read_text()
WITH_REFERENCE = "actor_rollout_ref.actor.use_kl_loss=True"
PROFILER = "actor_rollout_ref.actor.profiler"


def train(nodes, variables, overrides):
    import runpy
    import sys
    from pathlib import Path

    import cluster

    with cluster.running(nodes, variables):
        from verl_platforms.demo import recipes, task

        task.write(Path.cwd())
        sys.argv = ["main_ppo", *recipes.grpo(Path.cwd()), *overrides]
        runpy.run_module("verl.trainer.main_ppo", run_name="__main__")


def separate_rollout(backend):
    """The manual's settings: the trainer has two devices, and the rollout a third."""
    block = MANUAL.split("    trainer.v1.trainer_mode=")[1].split("\n\n")[0]
    settings = f"trainer.v1.trainer_mode={block}".replace("\\", "").split()
    settings = [setting.replace("=collectives", f"={backend}") for setting in settings]
    # Each batch is then drawn with the weights that are trained on it.
    on_policy = "trainer.v1.separate_async.num_warmup_batches=0"
    return [*settings, on_policy]


def profile_of_step_2(keyword):
    return [
        "global_profiler.tool=torch",
        "global_profiler.steps=[2]",
        f"{PROFILER}.enable=True",
        f"{PROFILER}.all_ranks=True",
        f"{PROFILER}.tool_config.torch.contents=[cpu,{keyword}]",
    ]


def assert_two_steps_on_fresh_weights(log):
    steps = metrics(log)
    assert len(steps) == 2
    assert steps[0]["actor/grad_norm"] > 0.01
    # The rollout starts with random weights, and a step of training moves these probabilities by 0.01.
    assert [step["training/rollout_probs_diff_max"] for step in steps] == pytest.approx([0, 0], abs=1e-5)
    return steps


def assert_traces_of_step_2(folder):
    traces = sorted(folder.glob("outputs/profile/**/*.json.gz"))
    assert [re.search(r"step(\d+).*rank(\d+)", path.name).groups() for path in traces] == [
        ("2", "0"),
        ("2", "1"),
    ]
    for path in traces:
        names = {event.get("name") for event in json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]}
        assert {"aten::mm", "Optimizer.step#AdamW.step"} <= names


def test_on_the_cpu_with_a_reference_policy_and_the_rollout_on_its_own_worker(isolated_host):
    overrides = [*separate_rollout("gloo"), *profile_of_step_2("host"), WITH_REFERENCE]
    log = isolated_host.run(train, [{}], {"VERL_PLATFORM": "cpu"}, overrides).log
    steps = assert_two_steps_on_fresh_weights(log)
    assert all(step["weights/sent_bytes"] > 80_000 for step in steps)
    assert_traces_of_step_2(isolated_host.folder)


@pytest.mark.parametrize(
    ("platform", "backend", "keyword", "node", "devices"),
    [
        pytest.param("metax", "nccl", "cuda", {"num_gpus": 3}, "012", id="Ray sets the runtime's mask"),
        pytest.param(
            "enflame",
            "eccl",
            "gcu",
            {"num_gpus": 3, "variables": {"TOPS_VISIBLE_DEVICES": "5,2,7"}},
            "257",
            id="Ray sets another mask, and a scheduler the runtime's",
        ),
        pytest.param(
            "cambricon", "cncl", "mlu", {"resources": {"MLU": 3}}, "012", id="the vendor's own resource"
        ),
        pytest.param(
            "intel",
            "xccl",
            "xpu",
            {"num_gpus": 3, "variables": {"RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES": "1"}},
            "012",
            id="Ray sets no mask",
        ),
        pytest.param("tpu", "tpu", "tpu", {"tpu": {"slice_name": "a", "chips": 3}}, "012", id="whole chips"),
    ],
)
def test_on_a_vendors_devices(isolated_host, platform, backend, keyword, node, devices):
    host = isolated_host
    stand_in = host.stand_in(platform, 8)
    job = {"VERL_PLATFORM": platform, "VERL_USE_EXTERNAL_MODULES": stand_in.pop("VERL_USE_EXTERNAL_MODULES")}
    log = host.run(
        train, [node], job, [*separate_rollout(backend), *profile_of_step_2(keyword)], **stand_in
    ).log

    steps = assert_two_steps_on_fresh_weights(log)
    assert all(step["weights/sent_bytes"] > 80_000 for step in steps)
    assert_traces_of_step_2(host.folder)
    processes = host.stand_in_log()
    assert sorted(process["device"] for process in processes) == [[device] for device in devices]
    # A TPU's weights go through the host.
    senders_and_receivers = sum(f"{backend} weights" in process["group"] for process in processes)
    assert senders_and_receivers == (0 if platform == "tpu" else 2)


def test_with_the_rollout_beside_the_trainer_and_a_reference_policy(isolated_host):
    host = isolated_host
    stand_in = host.stand_in("cambricon", 8)
    overrides = [WITH_REFERENCE, "actor_rollout_ref.actor.strategy=fsdp"]
    overrides += [f"actor_rollout_ref.{role}.fsdp_config.strategy=fsdp" for role in ("actor", "ref")]
    log = host.run(train, [{"num_gpus": 2}], {"VERL_PLATFORM": "cambricon"}, overrides, **stand_in).log
    assert "actor/kl_loss" in assert_two_steps_on_fresh_weights(log)[1]
    assert sorted(process["device"] for process in host.stand_in_log()) == [["0"], ["1"]]


def test_on_the_oldest_verl(isolated_host):
    isolated_host.use_verl(isolated_host.installation.oldest_verl)
    # This verl always keeps a rollout on the trainer's devices as well.
    overrides = [setting for setting in separate_rollout("gloo") if "hybrid_engine" not in setting]
    assert_two_steps_on_fresh_weights(isolated_host.run(train, [{}], {"VERL_PLATFORM": "cpu"}, overrides).log)


def demo(host, trainer):
    def run(arguments):
        import subprocess
        import sys

        subprocess.run([sys.executable, *arguments], check=True)

    [line] = re.findall(rf"^    VERL_PLATFORM=cpu python (-m verl_platforms.demo {trainer})\b", MANUAL, re.M)
    return host.run(run, shlex.split(line), VERL_PLATFORM="cpu").log


def test_the_documented_command_for_sft(isolated_host):
    losses = [step["train/loss"] for step in metrics(demo(isolated_host, "sft"))]
    assert len(losses) == 10
    assert losses[-1] < losses[0] * 0.6


def test_the_documented_command_for_grpo(isolated_host):
    assert_two_steps_on_fresh_weights(demo(isolated_host, "grpo"))
