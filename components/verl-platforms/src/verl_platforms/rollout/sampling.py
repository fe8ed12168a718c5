"""Draws a token as a request's sampling parameters say. They have vLLM's names and meanings."""

from dataclasses import dataclass
from typing import Any

import torch
import transformers

_KNOWN = (
    "logprobs",
    "max_new_tokens",
    "max_tokens",
    "repetition_penalty",
    "stop_token_ids",
    "temperature",
    "top_k",
    "top_p",
)


@dataclass(frozen=True)
class Sampling:
    max_tokens: int
    stop_tokens: set[int]
    wants_log_probs: bool
    is_greedy: bool
    processors: Any

    @classmethod
    def parse(cls, given: dict[str, Any], default_length: int) -> "Sampling":
        if unknown := sorted(set(given) - set(_KNOWN)):
            raise ValueError(
                f"the transformers rollout has no sampling parameter {unknown[0]}; it has {', '.join(_KNOWN)}"
            )
        temperature = float(given.get("temperature", 1))
        processors = transformers.LogitsProcessorList()
        if (penalty := float(given.get("repetition_penalty", 1))) != 1:
            processors.append(transformers.RepetitionPenaltyLogitsProcessor(penalty))
        if temperature != 0:
            processors.append(transformers.TemperatureLogitsWarper(temperature))
            if given.get("top_k", -1) > 0:
                processors.append(transformers.TopKLogitsWarper(given["top_k"]))
            if given.get("top_p", 1) < 1:
                processors.append(transformers.TopPLogitsWarper(given["top_p"]))
        return cls(
            max_tokens=given.get("max_tokens", given.get("max_new_tokens", default_length)),
            stop_tokens=set(given.get("stop_token_ids") or ()),
            wants_log_probs=bool(given.get("logprobs")),
            is_greedy=temperature == 0,
            processors=processors,
        )

    def draw(self, logits: torch.Tensor, before: list[int], random: torch.Generator) -> tuple[int, float]:
        """The token, and its log-probability in the distribution that it was drawn from."""
        log_probs = self.processors(torch.tensor([before]), logits[None])[0].log_softmax(-1)
        token = log_probs.argmax() if self.is_greedy else log_probs.exp().multinomial(1, generator=random)
        return int(token), float(log_probs[token])
