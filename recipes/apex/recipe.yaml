about: NVIDIA's fused optimizers and layers
notes: >-
  Its C++ and CUDA extensions are built, but not `contrib`; for that, add `APEX_XENTROPY: 1` and the like to
  `extra_env`. Its version is always 0.1, so each new commit gets the next build tag. The builder was written
  from setup.py at another commit than the pinned one.
tested: Only on a stand-in project, as there is no source release of this code
component:
  url: https://github.com/NVIDIA/apex.git
  ref: 10417aceddd7d5d05d7cbf7b0fc2daad1105f8b4
  wheel_packages: [apex]
  # `import apex` would load none of its extensions.
  imports: [amp_C, fused_layer_norm_cuda, fused_weight_gradient_mlp_cuda]
  torch_cuda_arch_list: "7.5;8.0;8.6;9.0;10.0;11.0;12.0"
  enforce_arch_list: true
  max_jobs: auto
  shards: 4
  arch_overrides:
    aarch64:
      torch_cuda_arch_list: "9.0;10.0"
      shards: 1
