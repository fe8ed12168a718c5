"""Convolves a short sequence."""

import torch
from causal_conv1d.causal_conv1d_interface import causal_conv1d_fn, causal_conv1d_ref

device = "cuda" if torch.cuda.is_available() else "cpu"
x, weight = torch.randn(1, 8, 16, device=device), torch.randn(8, 4, device=device)
try:
    result = causal_conv1d_fn(x, weight)
except RuntimeError as error:
    if device == "cuda" or "x.is_cuda()" not in str(error):
        raise
    print("no GPU: the extension was called, and refused the CPU's tensors")
else:
    torch.testing.assert_close(result, causal_conv1d_ref(x, weight), atol=1e-2, rtol=1e-2)
    print("the kernel's result is right")
