"""The settings with which verl's trainers learn the task on two devices."""

from pathlib import Path

from verl_platforms.demo import task


def _under(prefix: str, *settings: str) -> list[str]:
    """A + in front of a setting is Hydra's sign for a new key."""
    return [f"+{prefix}.{each[1:]}" if each[0] == "+" else f"{prefix}.{each}" for each in settings]


def _model(folder: Path) -> list[str]:
    return [f"path='{folder}/model'", "+override_config.attn_implementation=sdpa"]


def _trainer(folder: Path, name: str, steps: int) -> list[str]:
    own = [f"total_training_steps={steps}", f"default_local_dir='{folder}/{name}'", "resume_mode=disable"]
    return [
        f"hydra.run.dir='{folder}/hydra'",
        *_under("trainer", "logger=[console]", "n_gpus_per_node=2", *own),
    ]


# Full precision makes two runs comparable, and compiling would take longer than training.
_FSDP = ["strategy=fsdp2", "+mixed_precision={param_dtype:fp32}", "use_torch_compile=False"]


def sft(folder: Path) -> list[str]:
    return [
        *_under("data", f"train_files='{folder}/sft.parquet'", "train_batch_size=16", "num_workers=0"),
        *_under("model", *_model(folder)),
        *_under("engine", *_FSDP),
        "optim.lr=1e-2",
        *_trainer(folder, "sft", steps=10),
    ]


def grpo(folder: Path) -> list[str]:
    prompts = f"'{folder}/grpo.parquet'"
    data = [
        f"train_files={prompts}",
        f"val_files={prompts}",
        "train_batch_size=4",
        "dataloader_num_workers=0",
    ]
    actor = ["strategy=fsdp2", "optim.lr=1e-2", "ppo_mini_batch_size=4", "use_dynamic_bsz=True"]
    rollout = ["name=transformers", "tensor_model_parallel_size=1", "n=4", "dtype=float32"]
    return [
        "algorithm.adv_estimator=grpo",
        *_under("data", *data, "max_prompt_length=16", "max_response_length=6"),
        *_under("actor_rollout_ref.model", *_model(folder)),
        *_under("actor_rollout_ref.actor", *actor, "use_torch_compile=False"),
        *_under("actor_rollout_ref.actor.fsdp_config", *_FSDP),
        *_under("actor_rollout_ref.ref.fsdp_config", *_FSDP),
        *_under("actor_rollout_ref.rollout", *rollout, "agent.num_workers=1"),
        *_under("reward", f"custom_reward_function.path='{task.__file__}'", "num_workers=1"),
        "transfer_queue.backend.SimpleStorage.num_data_storage_units=1",
        *_trainer(folder, "grpo", steps=2),
        "trainer.val_before_train=False",
    ]
