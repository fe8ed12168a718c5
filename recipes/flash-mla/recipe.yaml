about: DeepSeek's multi-head latent attention, for Hopper and Blackwell
tested: Only on a stand-in project, as there is no source release of this code
component:
  url: https://github.com/deepseek-ai/FlashMLA.git
  ref: 15f13e5030374295491c5ce31b02d7e63a7772c6
  wheel_packages: [flash-mla]
  imports: [flash_mla]
  max_jobs: auto
  extra_env:
    NVCC_THREADS: "2"
