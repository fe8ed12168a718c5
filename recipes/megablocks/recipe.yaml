about: Mixtures of experts without dropped tokens
notes: >-
  With torch 2.11's triton, its layers work only with `mlp_impl="grouped"`, which needs the package nv-grouped-gemm too.
  One patch lifts its pin on torch 2.7.0, and one lets it compile with CUDA 13's CUB.
tested: Built for 9.0, audited, published and installed with pip; usage check without a GPU
cpu_minutes: 3
component:
  sdist: megablocks
  ref: 0.10.0
  patches: [cub-3.patch, any-later-torch.patch]
  wheel_packages: [megablocks]
  imports: [megablocks, megablocks_ops]
  torch_cuda_arch_list: "8.0;9.0;10.0;12.0"
  enforce_arch_list: true
  max_jobs: auto
