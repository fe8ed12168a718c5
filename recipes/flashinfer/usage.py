"""Normalises a few rows with a prebuilt kernel, if there is a GPU."""

import flashinfer
import flashinfer_jit_cache
import torch

assert flashinfer_jit_cache.__version__.startswith(flashinfer.__version__), (
    "the kernels are of another version"
)
if torch.cuda.is_available():
    x, weight = torch.randn(4, 128, device="cuda").half(), torch.ones(128, device="cuda").half()
    expected = torch.nn.functional.rms_norm(x, (128,), weight)
    torch.testing.assert_close(flashinfer.rmsnorm(x, weight), expected, atol=1e-2, rtol=1e-2)
    print("the kernel's result is right")
else:
    print("no GPU: the packages were only imported")
