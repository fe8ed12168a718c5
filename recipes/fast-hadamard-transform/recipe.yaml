about: The fast Hadamard transform
notes: >-
  It is forced to compile, as its setup.py would download a wheel, and it chooses its own targets by the CUDA
  version. The builder was written from setup.py at another commit than the pinned one.
tested: Only on a stand-in project, as its source release lacks the CUDA files
component:
  url: https://github.com/Dao-AILab/fast-hadamard-transform.git
  ref: e7706faf8d1c3b9f241e36860640ad1dac644ede
  wheel_packages: [fast-hadamard-transform]
  imports: [fast_hadamard_transform]
  max_jobs: auto
