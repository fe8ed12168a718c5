about: The fast Hadamard transform
tested: Only on a stand-in project, as its source release lacks the CUDA files
component:
  url: https://github.com/Dao-AILab/fast-hadamard-transform.git
  ref: e7706faf8d1c3b9f241e36860640ad1dac644ede
  wheel_packages: [fast-hadamard-transform]
  imports: [fast_hadamard_transform]
  max_jobs: auto
