about: llama.cpp with its CUDA back end, from Python
notes: >-
  It needs no torch. Its users need CUDA's runtime and cuBLAS on the loader's path. `CMAKE_ARGS` in
  `extra_env` adds options.
tested: Built for 9.0 with -DGGML_CUDA_FA=OFF to save time, audited, published and installed with pip; usage check without a GPU
component:
  sdist: llama-cpp-python
  ref: 0.3.38
  wheel_packages: [llama-cpp-python]
  imports: [llama_cpp]
  requires_torch: false
  requires_cuda_libraries: true
  torch_cuda_arch_list: "8.0;9.0;10.0;12.0"
  enforce_arch_list: true
  max_jobs: auto
