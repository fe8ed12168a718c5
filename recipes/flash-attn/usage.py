"""Attends over a short sequence."""

import torch
from flash_attn import flash_attn_func
from flash_attn_2_cuda import fwd

device = "cuda" if torch.cuda.is_available() else "cpu"
q, k, v = torch.randn(3, 1, 128, 2, 64, device=device, dtype=torch.float16)
try:
    # flash_attn_func would stop in torch's dispatcher, short of the extension.
    fwd(q, k, v, None, None, 0.0, 0.125, True, -1, -1, 0.0, False, None)
except RuntimeError as error:
    if device == "cuda" or "CUDA" not in str(error):
        raise
    print("no GPU: the extension was called, and refused the CPU's tensors")
else:
    heads_first = (tensor.transpose(1, 2) for tensor in (q, k, v))
    expected = torch.nn.functional.scaled_dot_product_attention(*heads_first, is_causal=True).transpose(1, 2)
    torch.testing.assert_close(flash_attn_func(q, k, v, causal=True), expected, atol=1e-2, rtol=1e-2)
    print("the kernel's result is right")
