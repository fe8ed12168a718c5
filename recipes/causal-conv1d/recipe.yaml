about: Causal depthwise convolution, for Mamba
tested: Built for 9.0, audited, published and installed with pip; usage check without a GPU
cpu_minutes: 9
component:
  sdist: causal-conv1d
  ref: 1.7.0
  wheel_packages: [causal-conv1d]
  imports: [causal_conv1d]
  torch_cuda_arch_list: "8.0;9.0;10.0;12.0"
  enforce_arch_list: true
  max_jobs: auto
