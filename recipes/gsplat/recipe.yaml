about: Rasterisation of Gaussian splats
notes: >-
  A patch declares `packaging`, which it imports.
tested: Built for 9.0, audited, published and installed with pip; usage check without a GPU
cpu_minutes: 16
component:
  sdist: gsplat
  ref: 1.5.3
  patches: [needs-packaging.patch]
  wheel_packages: [gsplat]
  # Without its extension, gsplat imports all the same, and compiles when it is first used.
  imports: [gsplat, gsplat.csrc, gsplat.cuda._backend]
  torch_cuda_arch_list: "8.0;9.0;10.0;12.0"
  enforce_arch_list: true
  max_jobs: auto
