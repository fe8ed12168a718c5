"""Takes one step of the fused Adam, which must not have to be compiled first."""

import torch
from deepspeed.git_version_info import installed_ops
from deepspeed.ops.adam import fused_adam_op

device = "cuda" if torch.cuda.is_available() else "cpu"
assert installed_ops["fused_adam"], "it was built without its ops"
gradient, weight, mean, variance = (torch.full([4], value, device=device) for value in (1.0, 1.0, 0.0, 0.0))
overflow = torch.zeros(1, dtype=torch.int32, device=device)
tensors = [[gradient], [weight], [mean], [variance]]
try:
    fused_adam_op.multi_tensor_adam(65536, overflow, tensors, 0.1, 0.9, 0.999, 1e-8, 1, 1, 1, 0.0)
except RuntimeError as error:
    if device == "cuda" or "on cuda" not in str(error):
        raise
    print("no GPU: the extension was called, and refused the CPU's tensors")
else:
    torch.testing.assert_close(weight, torch.full_like(weight, 0.9))
    print("the kernel's result is right")
