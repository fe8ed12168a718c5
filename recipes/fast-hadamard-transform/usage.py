"""Transforms a constant vector."""

import torch
from fast_hadamard_transform import hadamard_transform

device = "cuda" if torch.cuda.is_available() else "cpu"
try:
    result = hadamard_transform(torch.ones(1, 8, device=device))
except RuntimeError as error:
    if device == "cuda" or "is_cuda" not in str(error):
        raise
    print("no GPU: the extension was called, and refused the CPU's tensors")
else:
    assert result.tolist() == [[8, 0, 0, 0, 0, 0, 0, 0]]
    print("the kernel's result is right")
