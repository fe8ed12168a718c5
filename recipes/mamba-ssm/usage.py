"""Runs a selective scan."""

import torch
from mamba_ssm.ops.selective_scan_interface import selective_scan_fn, selective_scan_ref

device = "cuda" if torch.cuda.is_available() else "cpu"
shapes = [(1, 4, 32), (1, 4, 32), (4, 8), (1, 8, 32), (1, 8, 32)]
u, delta, a, b, c = (torch.rand(shape, device=device) for shape in shapes)
try:
    result = selective_scan_fn(u, delta, -a, b, c)
except RuntimeError as error:
    if device == "cuda" or "u.is_cuda()" not in str(error):
        raise
    print("no GPU: the extension was called, and refused the CPU's tensors")
else:
    torch.testing.assert_close(result, selective_scan_ref(u, delta, -a, b, c), atol=1e-2, rtol=1e-2)
    print("the kernel's result is right")
