"""The transformers rollout, called as verl's workers call it."""

import pytest

pytestmark = pytest.mark.full


def use_the_rollout():
    import asyncio
    from pathlib import Path

    import torch
    from verl.workers.config import HFModelConfig, RolloutConfig
    from verl.workers.rollout import get_rollout_class
    from verl.workers.rollout.replica import get_rollout_replica_class
    from verl_platforms.demo import task

    task.write(Path.cwd())
    model, prompt = task.new_model(), [4, 9, 1, 5]
    described = HFModelConfig(path="model", override_config={"attn_implementation": "sdpa"})
    config = RolloutConfig(name="transformers", dtype="float32", prompt_length=4, response_length=40)
    rollout = get_rollout_class("transformers")(config, described, None)

    def error_of(function, *arguments, **options):
        try:
            result = function(*arguments, **options)
            asyncio.run(result)
        except (RuntimeError, ValueError) as error:
            return str(error)

    weights = list(model.state_dict().items())
    errors = [
        error_of(rollout.generate, prompt, {}),
        error_of(rollout.update_weights, weights[1:]),
        error_of(rollout.update_weights, [("extra", torch.ones(1))]),
        error_of(rollout.update_weights, weights, peft_config={"r": 8}),
        error_of(get_rollout_replica_class("transformers"), 0, config, described),
    ]
    asyncio.run(rollout.update_weights(weights, global_steps=7))
    errors += [
        error_of(rollout.generate, prompt, {"min_p": 0.1}),
        error_of(rollout.generate, prompt, {}, image_data=["a picture"]),
    ]

    greedy = rollout.generate(prompt, {"temperature": 0, "max_tokens": 5})
    expected = model.generate(torch.tensor([prompt]), max_new_tokens=5, do_sample=False)[0, 4:].tolist()
    assert (greedy.token_ids, greedy.log_probs, greedy.extra_fields) == (expected, None, {"global_steps": 7})
    for narrow in ({"top_k": 1}, {"top_p": 0.01}):
        assert rollout.generate(prompt, narrow | {"max_tokens": 5}).token_ids == expected
    assert (
        rollout.generate(prompt, {"temperature": 0, "stop_token_ids": expected[:1]}).token_ids == expected[:1]
    )
    assert len(rollout.generate(prompt * 10 + [4, 9], {"temperature": 0}).token_ids) <= 2

    samples = [rollout.generate(prompt, {"temperature": 0.5, "logprobs": True}) for _ in range(4)]
    assert len({tuple(sample.token_ids) for sample in samples}) > 1
    for sample in samples:
        assert 1 not in sample.token_ids[:-1]
        assert sample.token_ids[-1] == 1 or len(sample.token_ids) == 40
        logits = model(torch.tensor([prompt + sample.token_ids])).logits[0, 3:-1] / 0.5
        right = logits.log_softmax(-1).gather(1, torch.tensor(sample.token_ids)[:, None])[:, 0]
        torch.testing.assert_close(torch.tensor(sample.log_probs), right)
    return errors


def test_it_samples_as_the_model_does_and_refuses_what_it_cannot_do(host):
    expected = [
        "the transformers rollout got a request before the trainer sent any weights",
        "the trainer did not send model.embed_tokens.weight, which",
        "the trainer sent extra, which LlamaForCausalLM does not have",
        "the transformers rollout takes no LoRA adapter; set actor_rollout_ref.model.lora.merge=True",
        "the transformers rollout runs each replica on one device, and not on 2; set actor_rollout_ref.",
        "the transformers rollout has no sampling parameter min_p; it has logprobs, ",
        "the transformers rollout takes only text, but a request has image_data",
    ]
    for error, start in zip(host.run(use_the_rollout, VERL_PLATFORM="cpu").value, expected, strict=True):
        assert error.startswith(start)


def test_the_demo_without_a_device_names_the_cpu_platform(host):
    def start():
        import runpy
        import sys

        sys.argv = ["demo", "sft"]
        try:
            runpy.run_module("verl_platforms.demo", run_name="__main__")
        except SystemExit as stop:
            return stop.code

    outcome = host.run(start)
    assert outcome.value == 2
    assert "torch.cuda sees no device; set VERL_PLATFORM=cpu to do without one" in outcome.log
