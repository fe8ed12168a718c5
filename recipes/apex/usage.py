"""Normalises a few rows."""

import torch
from apex.normalization.fused_layer_norm import fused_layer_norm

device = "cuda" if torch.cuda.is_available() else "cpu"
x = torch.randn(4, 32, device=device)
try:
    result = fused_layer_norm(x, (32,), 1e-5)
except RuntimeError as error:
    if device == "cuda" or "CUDA" not in str(error):
        raise
    print("no GPU: the extension was called, and refused the CPU's tensors")
else:
    torch.testing.assert_close(result, torch.nn.functional.layer_norm(x, (32,)), atol=1e-3, rtol=1e-3)
    print("the kernel's result is right")
