"""Takes the largest value of each group, on the GPU if there is one."""

import torch
import torch_scatter

assert torch.ops.torch_scatter.cuda_version() > 0, "it was built for the CPU alone"
device = "cuda" if torch.cuda.is_available() else "cpu"
values, groups = torch.tensor([1.0, 5.0, 3.0, 2.0], device=device), torch.tensor([0, 0, 1, 1], device=device)
largest, places = torch_scatter.scatter_max(values, groups)
assert (largest.tolist(), places.tolist()) == ([5, 3], [1, 2])
print(f"the result on {device} is right")
