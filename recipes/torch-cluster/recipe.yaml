about: Clustering and neighbour search, for graph networks
notes: >-
  Only the CUDA libraries are built, and they hold the CPU's kernels too. Its setup.py turns ninja off, so it
  compiles one file at a time.
tested: Built for 9.0, audited, published and installed with pip; usage check without a GPU
cpu_minutes: 23
component:
  sdist: torch-cluster
  ref: 1.6.3
  wheel_packages: [torch-cluster]
  imports: [torch_cluster]
  torch_cuda_arch_list: "8.0;9.0;10.0;12.0"
  enforce_arch_list: true
  max_jobs: auto
