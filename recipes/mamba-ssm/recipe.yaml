about: The Mamba state-space models
tested: Built for 9.0, audited, published and installed with pip; usage check without a GPU
cpu_minutes: 18
component:
  sdist: mamba-ssm
  ref: 2.3.2.post1
  wheel_packages: [mamba-ssm]
  imports: [selective_scan_cuda, mamba_ssm]
  torch_cuda_arch_list: "8.0;9.0;10.0;12.0"
  enforce_arch_list: true
  max_jobs: auto
