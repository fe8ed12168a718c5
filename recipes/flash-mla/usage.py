"""Attends over a sparse choice of keys, if there is a GPU."""

import flash_mla
import torch

if torch.cuda.is_available():
    q, kv = (
        torch.randn(1, 128, 576, device="cuda").bfloat16(),
        torch.ones(128, 1, 576, device="cuda").bfloat16(),
    )
    chosen = torch.arange(128, device="cuda", dtype=torch.int32).view(1, 1, 128)
    result, _, _ = flash_mla.flash_mla_sparse_fwd(q, kv, chosen, 576**-0.5)
    torch.testing.assert_close(result, torch.ones_like(result))
    print("the kernel's result is right")
else:
    print("no GPU: the extension was only loaded")
