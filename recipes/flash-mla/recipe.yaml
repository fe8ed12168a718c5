about: DeepSeek's multi-head latent attention, for Hopper and Blackwell
notes: >-
  It chooses its own targets, sm_90a and sm_100f. The version `1.0.0+COMMIT` is repacked as `1.0.0`, and the
  record has the commit. The builder was written from setup.py at another commit than the pinned one.
tested: Only on a stand-in project, as there is no source release of this code
component:
  url: https://github.com/deepseek-ai/FlashMLA.git
  ref: 15f13e5030374295491c5ce31b02d7e63a7772c6
  wheel_packages: [flash-mla]
  imports: [flash_mla]
  max_jobs: auto
  extra_env:
    NVCC_THREADS: "2"
