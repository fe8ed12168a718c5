"""Computes the covariance of one Gaussian."""

import gsplat
import gsplat.csrc
import torch

device = "cuda" if torch.cuda.is_available() else "cpu"
rotation = torch.tensor([[1.0, 0.0, 0.0, 0.0]], device=device)
scales = torch.tensor([[1.0, 2.0, 3.0]], device=device)
try:
    covariances, _ = gsplat.quat_scale_to_covar_preci(rotation, scales)
except RuntimeError as error:
    if device == "cuda" or "CUDA" not in str(error):
        raise
    print("no GPU: the extension was called, and refused the CPU's tensors")
else:
    torch.testing.assert_close(covariances, torch.diag_embed(scales**2))
    print("the kernel's result is right")
