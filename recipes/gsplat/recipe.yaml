about: Rasterisation of Gaussian splats
tested: Not run
component:
  sdist: gsplat
  ref: 1.5.3
  wheel_packages: [gsplat]
  # Without its extension, gsplat imports all the same, and compiles when it is first used.
  imports: [gsplat, gsplat.csrc]
  torch_cuda_arch_list: "8.0;9.0;10.0;12.0"
  enforce_arch_list: true
  max_jobs: auto
