about: FlashAttention 2, from its git repository
notes: >-
  It is forced to compile, as its setup.py would download a wheel. That file knows only the GPUs 8.0, 9.0,
  10.0 and 12.0, and `enforce_arch_list` adds any other. `flash_attn.cute` is left out, as it would overwrite
  flash-attn-4's files.
tested: Never fetched from git. Its builder and ptx_from are those of flash-attn, which was built to its end
# Extrapolated from a build with four DISABLE switches.
cpu_minutes: 300
component:
  url: https://github.com/Dao-AILab/flash-attention.git
  ref: v2.8.3
  wheel_packages: [flash-attn]
  imports: [flash_attn]
  # Its setup.py knows only these four. With any other, enforce_arch_list adds the target.
  torch_cuda_arch_list: "8.0;9.0;10.0;12.0"
  enforce_arch_list: true
  ptx_from: {"9.0": "8.0", "12.0": "10.0"}
  max_jobs: auto
  shards: 8
  arch_overrides:
    aarch64:
      torch_cuda_arch_list: "9.0;10.0"
      ptx_from: null
      shards: 4
