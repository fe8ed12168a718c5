"""The worker's side of the rollout: a copy of the model, which answers one request at a time."""

import copy
import os
from typing import Any, ClassVar

import torch
import transformers
from verl.plugin.platform import get_platform
from verl.utils.torch_dtypes import PrecisionType
from verl.workers.rollout.base import BaseRollout
from verl.workers.rollout.replica import TokenOutput
from verl.workers.rollout.utils import ensure_async_iterator

from verl_platforms.rollout.sampling import Sampling


class TransformersRollout(BaseRollout):  # type: ignore[misc]
    _latest: ClassVar["TransformersRollout"]

    def __init__(self, *args: Any, replica_rank: int | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.replica_rank = int(os.environ.get("RANK", 0)) if replica_rank is None else replica_rank
        self.is_leader_rank = True
        self._device = get_platform().current_device()
        # The weights come from the trainer, before the first request.
        self._model = transformers.AutoModelForCausalLM.from_config(
            copy.deepcopy(self.model_config.hf_config),
            attn_implementation="sdpa",
            dtype=PrecisionType.to_dtype(self.config.dtype),
            trust_remote_code=self.model_config.trust_remote_code,
        )
        self._model.to(self._device).eval()
        self._has_weights = False
        self._global_steps: int | None = None
        self._random = torch.Generator().manual_seed(self.config.get("seed", 0) + self.replica_rank)
        TransformersRollout._latest = self

    @classmethod
    def of_this_process(cls) -> "TransformersRollout":
        return cls._latest

    async def resume(self, tags: list[str]) -> None:
        """The model never leaves its device."""

    async def release(self) -> None:
        """The model never leaves its device."""

    async def update_weights(
        self, weights: Any, wire_format: str = "named_tensors", global_steps: int | None = None, **kwargs: Any
    ) -> None:
        if kwargs.get("peft_config"):
            raise ValueError(
                "the transformers rollout takes no LoRA adapter; set actor_rollout_ref.model.lora.merge=True"
            )
        own = self._model.state_dict(keep_vars=True)
        # A request may run whenever this waits, so the model changes only once everything has arrived.
        arrived = {}
        async for name, tensor in ensure_async_iterator(weights):
            if name not in own:
                raise ValueError(f"the trainer sent {name}, which {type(self._model).__name__} does not have")
            arrived[name] = tensor.detach().to(self._device, own[name].dtype, copy=True)
        # Tied weights have two names, and either will do.
        covered = {id(own[name]) for name in arrived}
        if lacking := [name for name in own if id(own[name]) not in covered]:
            raise ValueError(f"the trainer did not send {lacking[0]}, which the transformers rollout needs")
        self._model.load_state_dict(arrived, strict=False)
        self._has_weights, self._global_steps = True, global_steps

    def generate(self, prompt_ids: Any, sampling_params: dict[str, Any], **others: Any) -> TokenOutput:
        if not self._has_weights:
            raise RuntimeError("the transformers rollout got a request before the trainer sent any weights")
        if media := [name for name in ("image_data", "video_data", "audio_data") if others.get(name)]:
            raise ValueError(f"the transformers rollout takes only text, but a request has {media[0]}")
        tokens = [int(token) for token in prompt_ids]
        whole = self.config.max_model_len or self.config.prompt_length + self.config.response_length
        sampling = Sampling.parse(sampling_params, self.config.response_length)
        stops = self._stop_tokens() | sampling.stop_tokens

        start, log_probs, cache, unread = len(tokens), [], None, list(tokens)
        with torch.no_grad():
            for _ in range(min(sampling.max_tokens, whole - start)):
                inputs = torch.tensor([unread], device=self._device)
                output = self._model(input_ids=inputs, past_key_values=cache, use_cache=True)
                token, log_prob = sampling.draw(output.logits[0, -1].float().cpu(), tokens, self._random)
                tokens.append(token)
                log_probs.append(log_prob)
                cache, unread = output.past_key_values, [token]
                if token in stops:
                    break
        return TokenOutput(
            token_ids=tokens[start:],
            log_probs=log_probs if sampling.wants_log_probs else None,
            stop_reason="completed",
            extra_fields={"global_steps": self._global_steps},
        )

    def _stop_tokens(self) -> set[int]:
        if self.config.ignore_eos:
            return set()
        stops: set[int] = set()
        for source in (self.model_config.tokenizer, self.model_config.generation_config):
            ids = getattr(source, "eos_token_id", None)
            stops.update([ids] if isinstance(ids, int) else ids or [])
        return stops
