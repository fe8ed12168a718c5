arch: {description: CPU, type: choice, options: <<arch_choices>>}
python: {description: Python, type: choice, options: <<python_choices>>}
cuda: {description: CUDA, type: choice, options: <<cuda_choices>>}
torch: {description: torch, type: choice, options: <<torch_choices>>}
