about: Attention kernels for serving, as its Python and its prebuilt kernels
notes: >-
  It makes three wheels. `flashinfer-python` is built from source. `flashinfer-cubin` and
  `flashinfer-jit-cache` are downloaded, audited and published unchanged, so it cannot be built offline. The
  first two fit any CPU, and only the x86_64 row makes them. The third is for one CPU and one CUDA and keeps
  its label, as in `0.6.13+cu130`; the build fails for a CUDA that flashinfer has none for.
  `FLASHINFER_WHEEL_INDEX` in `extra_env` names a mirror of flashinfer's index.
tested: Its source release with the real flashinfer-cubin, to published wheels that import; its JIT cache was a stand-in
requires_python: ">=3.10"
# Its wheels fit every Python, so one row for each CPU and stack makes them.
fits_every_python: true
component:
  url: https://github.com/flashinfer-ai/flashinfer.git
  ref: v0.6.13
  wheel_packages: [flashinfer-python, flashinfer-cubin, flashinfer-jit-cache]
  imports: [flashinfer, flashinfer_cubin, flashinfer_jit_cache]
  # Its kernels are prebuilt, each for a few GPUs, so this list only says what they are expected to cover.
  torch_cuda_arch_list: "8.0 9.0a 10.0a 12.0f"
  verify_wheel_archs: false
  arch_overrides:
    aarch64:
      torch_cuda_arch_list: "9.0a 10.0a"
      # The other two wheels come from the x86_64 row.
      imports: [flashinfer_jit_cache]
