"""A tiny model, its tokenizer, and a task that it learns in a few steps: to say a digit four times."""

from pathlib import Path
from typing import Any

import torch

_ROLES = ["<system>", "<user>", "<assistant>"]
_DIGITS = list("0123456789")
_TEMPLATE = (
    "{% for message in messages %}<{{ message.role }}>{{ message.content }}<end>{% endfor %}"
    "{% if add_generation_prompt %}<assistant>{% endif %}"
)
_WORDS = ["<pad>", "<end>", "<unknown>", *_ROLES, *_DIGITS]


def new_model() -> Any:
    """The same weights every time."""
    import transformers

    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    tokens = {"vocab_size": len(_WORDS), "pad_token_id": 0, "eos_token_id": 1, "bos_token_id": None}
    torch.manual_seed(0)
    return transformers.LlamaForCausalLM(transformers.LlamaConfig(**sizes, **tokens))


def write(folder: Path) -> None:
    """Makes model/, sft.parquet and grpo.parquet."""
    import pandas
    import tokenizers
    import transformers

    vocabulary = {word: number for number, word in enumerate(_WORDS)}
    characters = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, [], unk_token="<unknown>"))
    characters.decoder = tokenizers.decoders.Fuse()
    characters.add_special_tokens(_ROLES)
    special = {"pad_token": "<pad>", "eos_token": "<end>", "unk_token": "<unknown>"}
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=characters, chat_template=_TEMPLATE, **special
    )
    tokenizer.save_pretrained(folder / "model")
    new_model().save_pretrained(folder / "model")

    examples, prompts = [], []
    for digit in _DIGITS * 16:
        question = [{"role": "user", "content": digit}]
        examples.append({"messages": [*question, {"role": "assistant", "content": digit * 4}]})
        prompts.append({"prompt": question, "data_source": "digits", "reward_model": {"ground_truth": digit}})
    pandas.DataFrame(examples).to_parquet(folder / "sft.parquet")
    pandas.DataFrame(prompts).to_parquet(folder / "grpo.parquet")


def compute_score(solution_str: str, ground_truth: str, **_: object) -> float:
    """verl's reward function: how much of the answer is right."""
    return min(solution_str.count(ground_truth), 4) / 4
