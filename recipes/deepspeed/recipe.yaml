about: DeepSpeed, with its fused optimizers and quantizer compiled ahead
notes: >-
  FusedAdam, FusedLamb, FusedLion and the quantizer are compiled ahead, and `DS_BUILD_*` in `extra_env`
  chooses others. The CPU optimizers are left to compile on first use, as they use `-march=native`.
tested: Built for 9.0 with these ops, audited, published and installed with pip; usage check without a GPU
cpu_minutes: 10
component:
  sdist: deepspeed
  ref: 0.20.3
  wheel_packages: [deepspeed]
  imports: [deepspeed, deepspeed.ops.adam.fused_adam_op]
  torch_cuda_arch_list: "8.0;9.0;10.0;12.0"
  enforce_arch_list: true
  max_jobs: auto
