about: Grouped matrix products, for mixtures of experts
tested: Built for 9.0, audited, published and installed with pip; usage check without a GPU
cpu_minutes: 7
component:
  sdist: nv-grouped-gemm
  ref: 1.1.4.post8
  wheel_packages: [nv-grouped-gemm]
  imports: [grouped_gemm]
  torch_cuda_arch_list: "8.0;9.0;10.0;12.0"
  enforce_arch_list: true
  max_jobs: auto
