"""Multiplies two groups of rows, each by a matrix of its own."""

import torch
from grouped_gemm import ops

device = "cuda" if torch.cuda.is_available() else "cpu"
rows = torch.randn(32, 64, device=device, dtype=torch.bfloat16)
matrices = torch.randn(2, 64, 64, device=device, dtype=torch.bfloat16)
try:
    result = ops.gmm(rows, matrices, torch.tensor([16, 16]))
except RuntimeError as error:
    if device == "cuda" or "a.is_cuda()" not in str(error):
        raise
    print("no GPU: the extension was called, and refused the CPU's tensors")
else:
    expected = (rows.view(2, 16, 64) @ matrices).view(32, 64)
    torch.testing.assert_close(result, expected, atol=0.2, rtol=0.05)
    print("the kernel's result is right")
