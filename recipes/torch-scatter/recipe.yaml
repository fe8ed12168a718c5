about: Scatter and segment reductions, for graph networks
notes: >-
  Only the CUDA libraries are built, and they hold the CPU's kernels too. Its setup.py turns ninja off, so it
  compiles one file at a time.
tested: Built for 9.0, audited, published and installed with pip; usage check without a GPU
cpu_minutes: 12
component:
  sdist: torch-scatter
  ref: 2.1.2
  wheel_packages: [torch-scatter]
  imports: [torch_scatter]
  torch_cuda_arch_list: "8.0;9.0;10.0;12.0"
  enforce_arch_list: true
  max_jobs: auto
