about: Converts between Hugging Face and Megatron checkpoints
notes: >-
  It is pure Python, so one wheel serves every CUDA and torch. It is not imported before it is published,
  because the check would first have to compile its dependencies.
tested: Source release 0.5.1 of its branch, to an audited and published wheel; not imported
requires_python: ">=3.12,<3.13"
component:
  url: https://github.com/NVIDIA-NeMo/Megatron-Bridge.git
  ref: r0.5.0
  wheel_packages: [megatron-bridge]
  # Its dependencies include CUDA packages that the import check would have to compile first.
  imports: []
  portable: true
  requires_torch: false
  requires_cuda: false
