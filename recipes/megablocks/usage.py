"""Counts the tokens of each expert."""

import torch
from megablocks import ops

device = "cuda" if torch.cuda.is_available() else "cpu"
experts = torch.tensor([0, 2, 2, 3], device=device, dtype=torch.int32)
try:
    counts = ops.histogram(experts, 4)
except RuntimeError as error:
    if device == "cuda" or "x.is_cuda()" not in str(error):
        raise
    print("no GPU: the extension was called, and refused the CPU's tensors")
else:
    assert counts.tolist() == [1, 0, 2, 1]
    print("the kernel's result is right")
