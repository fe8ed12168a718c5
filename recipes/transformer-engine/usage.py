"""Runs one linear layer, if there is a GPU."""

import torch
import transformer_engine.pytorch as te

if torch.cuda.is_available():
    layer, x = te.Linear(32, 16), torch.randn(16, 32, device="cuda")
    torch.testing.assert_close(layer(x), x @ layer.weight.T + layer.bias, atol=1e-2, rtol=1e-2)
    print("the kernel's result is right")
else:
    print("no GPU: the extension was only loaded")
