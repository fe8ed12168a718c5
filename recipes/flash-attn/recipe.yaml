about: FlashAttention 2, from its source release
notes: >-
  It has the same builder as flash-attention. Add only one of the two.
tested: All 72 CUDA files built for 9.0 with four DISABLE switches, audited, published and installed with pip for two Pythons; usage check without a GPU. ptx_from gives the same machine code in the 5 files that were compared
# Extrapolated from a build with four DISABLE switches.
cpu_minutes: 300
component:
  sdist: flash-attn
  ref: 2.8.3
  wheel_packages: [flash-attn]
  imports: [flash_attn]
  # Its setup.py knows only these four. With any other, enforce_arch_list adds the target.
  torch_cuda_arch_list: "8.0;9.0;10.0;12.0"
  enforce_arch_list: true
  # Its own sources ask only whether the GPU is at least 7.5 or 8.0.
  ptx_from: {"9.0": "8.0", "12.0": "10.0"}
  max_jobs: auto
  shards: 8
  arch_overrides:
    aarch64:
      torch_cuda_arch_list: "9.0;10.0"
      ptx_from: null
      shards: 4
