"""What verl's TorchTitan engine must do differently on a TPU, which compiles again for each shape."""

from typing import Any

import torch

from verl_platforms.wrapping import replaced

LENGTH_STEP = 256


class TorchTitanOnTpu:
    """An engine mixin. It pads each packed batch to a multiple of LENGTH_STEP, so few shapes occur."""

    engine_config: Any
    parallel_dims: Any

    def model_forward_step(self, *, inputs: Any, extra_inputs: Any, extra_kwargs: Any) -> Any:
        from verl.workers.engine.torchtitan.utils import get_attention_masks

        length, positions = inputs.shape[1], extra_inputs["positions"]
        is_packed_text = self.engine_config.use_remove_padding and positions.dim() == 2
        # With context parallelism, the batch has been cut up already.
        if is_packed_text and not self.parallel_dims.cp_enabled and (padding := -length % LENGTH_STEP):
            inputs = torch.nn.functional.pad(inputs, (0, padding))
            # Positions that start again make the padding a document of its own.
            positions = torch.cat([positions, torch.arange(padding).to(positions)[None]], dim=1)
            masks = get_attention_masks(inputs, positions, self.engine_config.attn_type)
            extra_inputs = extra_inputs | {"positions": positions}
            extra_kwargs = extra_kwargs | {"attention_masks": masks}
        logits = super().model_forward_step(  # type: ignore[misc]
            inputs=inputs, extra_inputs=extra_inputs, extra_kwargs=extra_kwargs
        )
        return logits[:, :length]

    def optimizer_step(self) -> Any:
        from verl.workers.engine.torchtitan.transformer_impl import dist_utils

        # verl asks for the foreach kernels, which torch refuses on a device that has none.
        clip = dist_utils.clip_grad_norm_
        with replaced(dist_utils, clip_grad_norm_=lambda *args, **kw: clip(*args, **kw | {"foreach": False})):
            return super().optimizer_step()  # type: ignore[misc]
