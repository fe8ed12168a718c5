about: NVIDIA's FP8 transformer layers, with the torch binding
notes: >-
  The core and the torch binding make one wheel. It adds targets of its own, such as sm_100a, and is built
  without nvidia-mathdx, which its build tools no longer use. The builder was written from setup.py at another
  commit than the pinned one.
tested: Its real build tools on a stand-in library, to an audited wheel; its core has no source release
component:
  url: https://github.com/NVIDIA/TransformerEngine.git
  ref: v2.16.1
  wheel_packages: [transformer-engine]
  imports: [transformer_engine.pytorch]
  torch_cuda_arch_list: "8.0;9.0;10.0"
  enforce_arch_list: true
  requires_cudnn: true
  max_jobs: auto
  shards: 8
  extra_env:
    NVTE_BUILD_THREADS_PER_JOB: "4"
  arch_overrides:
    aarch64:
      torch_cuda_arch_list: "9.0;10.0"
      shards: 4
