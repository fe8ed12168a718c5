"""Finds each point's nearest neighbour, on the GPU if there is one."""

import torch
import torch_cluster

assert torch.ops.torch_cluster.cuda_version() > 0, "it was built for the CPU alone"
device = "cuda" if torch.cuda.is_available() else "cpu"
points = torch.tensor([[0.0], [1.0], [10.0], [12.0]], device=device)
neighbours, _ = torch_cluster.knn_graph(points, k=1)
assert neighbours.tolist() == [1, 0, 3, 2]
print(f"the result on {device} is right")
