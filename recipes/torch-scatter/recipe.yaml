about: Scatter and segment reductions, for graph networks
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
