"""verl's own SFT trainer on two ranks: on the CPU, and on each vendor's stand-in."""

import functools

import pytest
from support.verl_host import DEVICES, metrics

FULL = pytest.mark.full
STEPS = 10


def train(*overrides):
    import runpy
    import sys
    from pathlib import Path

    import ranks
    import verl.workers.engine_workers  # noqa: F401
    from verl_platforms.demo import recipes, task

    task.write(Path.cwd())
    sys.argv = ["sft_trainer", *recipes.sft(Path.cwd()), *overrides]
    ranks.run(lambda rank: bool(runpy.run_module("verl.trainer.sft_trainer", run_name="__main__")))


def losses(host, platform, *overrides, **variables):
    if platform != "cpu":
        variables |= host.stand_in(platform, 2)
    outcome = host.run(train, *overrides, VERL_PLATFORM=platform, **variables)
    return [step["train/loss"] for step in metrics(outcome.log)]


@functools.cache
def _on_the_cpu(verl, strategy):
    return []


def on_the_cpu(host, strategy):
    """Run once in each test process."""
    found = _on_the_cpu(host.verl, strategy)
    if not found:
        found += losses(host, "cpu", f"engine.strategy={strategy}")
    return found


CASES = [
    pytest.param(name, strategy, marks=[] if (name, strategy) == ("cambricon", "fsdp2") else FULL)
    for strategy in ("fsdp2", "fsdp")
    for name in DEVICES
]


@pytest.mark.parametrize(("platform", "strategy"), CASES)
def test_the_loss_falls_on_the_cpu_and_is_the_same_on_a_vendors_devices(host, platform, strategy):
    expected = on_the_cpu(host, strategy)
    assert len(expected) == STEPS
    assert expected[-1] < expected[0] * 0.6

    found = losses(host, platform, f"engine.strategy={strategy}", f"trainer.default_local_dir={platform}")
    assert found == pytest.approx(expected, rel=1e-4)
    assert sorted(process["device"] for process in host.stand_in_log()) == [["0"], ["1"]]
    assert len(list(host.folder.glob(f"{platform}/global_step_{STEPS}/model_world_size_2_rank_*.pt"))) == 2


@FULL
def test_both_kinds_of_fsdp_learn_alike(host):
    assert on_the_cpu(host, "fsdp") == pytest.approx(on_the_cpu(host, "fsdp2"), rel=1e-3)


@FULL
def test_intel_trains_only_because_it_never_averages(host):
    stock_engine = {"VERL_ENGINE_DEVICE": "mlu", "VERL_ENGINE_VENDOR": "cambricon"}
    with pytest.raises(AssertionError, match="oneCCL: average operation is not supported"):
        losses(host, "intel", **stock_engine)


@FULL
@pytest.mark.parametrize("strategy", ["fsdp", "fsdp2"])
def test_a_recipe_for_gpus_runs_on_the_cpu(host, strategy):
    for_gpus = [
        f"engine.strategy={strategy}",
        "model.override_config.attn_implementation=flash_attention_2",
        "engine.mixed_precision.param_dtype=bf16",
        "engine.param_offload=True",
        "engine.optimizer_offload=True",
        "engine.offload_policy=True",
        "model.use_fused_kernels=True",
        "model.fused_kernel_options.impl_backend=triton",
    ]
    assert losses(host, "cpu", *for_gpus) == pytest.approx(on_the_cpu(host, strategy), rel=0.05)


@FULL
def test_cambricon_trains_with_the_fused_cross_entropy(host):
    fused = ["model.use_fused_kernels=True", "model.fused_kernel_options.impl_backend=triton"]
    variables = host.stand_in("cambricon", 2) | {"VERL_PLATFORM": "cambricon"}
    found, plain = (metrics(host.run(train, *overrides, **variables).log) for overrides in (fused, []))
    assert len(found) == STEPS
    # Adam would hide a gradient of the wrong size from the loss.
    for name in ("train/loss", "train/grad_norm"):
        assert [step[name] for step in found] == pytest.approx([step[name] for step in plain], rel=1e-3)


@FULL
def test_training_on_the_cpu_resumes_from_its_checkpoint(host):
    expected = on_the_cpu(host, "fsdp2")
    losses(host, "cpu", "trainer.save_freq=5", "trainer.default_local_dir=saved")
    resume = [
        "trainer.resume_mode=resume_path",
        f"trainer.resume_from_path={host.folder}/saved/global_step_5",
    ]
    assert losses(host, "cpu", *resume) == pytest.approx(expected[5:], rel=1e-4)
