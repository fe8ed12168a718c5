# The environment variables, by section. tests/manual/explain_test.py holds the list to the sources.
wheelhouse's own:
  WHEELHOUSE_CACHE_DIR:
    meaning: The folder for toolchains, clones, source releases and compiled objects.
    default: "`$XDG_CACHE_HOME/wheelhouse`, or else `~/.cache/wheelhouse`"
  WHEELHOUSE_WORK_DIR:
    meaning: The folder in which builds run. It needs working file locks, so on a cluster name a local disk.
    default: inside `.wheelhouse`; in a Slurm job, the node's `$SLURM_TMPDIR`, `$TMPDIR` or `/tmp`
  WHEELHOUSE_MEMORY:
    meaning: The memory that all compilers and rows share, such as `12G`.
    default: 90% of what is free at the start, within cgroup limits
  WHEELHOUSE_CUDA:
    meaning: With `wheels`, a CUDA toolkit is always fetched, even if this machine has a fitting one.
    default: "`auto`"
  WHEELHOUSE_KEEP_ENV:
    meaning: >-
      Further variables of your shell that builders get, such as `NAME,PREFIX_*`. Use it for what does not change the
      wheel, such as a licence server. The build's record lists the names.
  WHEELHOUSE_SHARED_FILES:
    meaning: With `1`, locks work between machines on any file system, and not only on the known network ones.
    default: "`0`"
  WHEELHOUSE_LEASE_SECONDS:
    meaning: How long another machine's lock must be silent before it is taken over.
    default: "`60`"

The terminal and folders:
  NO_COLOR:
    meaning: Any value turns colour off.
  TERM:
    meaning: With `dumb`, there is neither colour nor a live progress line.
  TMPDIR:
    meaning: >-
      Where the audit unpacks libraries, and where wheels pass through on their way between stores. It needs room for
      them.
    default: "`/tmp`"
  XDG_CACHE_HOME:
    meaning: The parent of the cache folder, unless `WHEELHOUSE_CACHE_DIR` is set.

Toolchains:
  VIRTUAL_ENV, CONDA_PREFIX:
    meaning: The environment that `wheelhouse install` installs into, unless `--python` names one.
  CUDA_HOME, CUDA_PATH:
    meaning: Where to look first for this machine's CUDA toolkit.
  PYENV_ROOT, RUNNER_TOOL_CACHE:
    meaning: Where to look for the Pythons of pyenv and of GitHub's runners.
  LD_LIBRARY_PATH:
    meaning: Further folders in which the audit and `doctor` look for libraries. Builders get it too.
  RATTLER_CACHE_DIR:
    meaning: Another folder for the downloads from conda-forge.
  CCACHE_*:
    meaning: >-
      ccache's own settings, such as `CCACHE_MAXSIZE` and `CCACHE_REMOTE_STORAGE`. `CCACHE_RECACHE=1` compiles
      everything again. Its folder, and the settings that decide what counts as a hit, cannot be changed.
  GIT_LFS_SKIP_SMUDGE:
    meaning: With `1`, files in Git LFS are not fetched.

The network:
  https_proxy, http_proxy, all_proxy, no_proxy, HTTPS_PROXY, HTTP_PROXY, ALL_PROXY, NO_PROXY:
    meaning: The proxy for every download, and the hosts that are reached without it.
  SSL_CERT_FILE, CURL_CA_BUNDLE, REQUESTS_CA_BUNDLE, SSL_CERT_DIR:
    meaning: The certificates to trust, as a file or, in the last, as a folder.
  GIT_SSL_CAINFO, PIP_CERT:
    meaning: The certificates for git remotes, and for the package index.
  UV_DEFAULT_INDEX, UV_INDEX_URL, PIP_INDEX_URL, PIP_CONFIG_FILE:
    meaning: The package index for source releases, torch and build tools. pip's configuration files count too.
  CONDA_CHANNEL_ALIAS:
    meaning: A mirror of conda's channels, unless a file such as `~/.condarc` names one for conda-forge.

GitHub:
  GITHUB_TOKEN, GH_TOKEN:
    meaning: >-
      The token for a `github:` store. Publishing needs one with `contents: write`, and so does reading a private
      repository. It goes only to GitHub's API and upload hosts, and never to a builder.
  GITHUB_API_URL:
    meaning: The API of a GitHub Enterprise server.
  GITHUB_REPOSITORY:
    meaning: The repository of `matrix --skip-existing-releases`, unless `--repo` names one.
  GITHUB_OUTPUT:
    meaning: The file that `--github-output` appends to.
  WHEELHOUSE_URL, WHEELHOUSE_REF:
    meaning: >-
      As variables of the GitHub repository, they tell the workflows where to get wheelhouse from, unless
      `github.program` does.
  GITHUB_ACTIONS:
    meaning: With `true`, errors and warnings are written as annotations.

S3:
  AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN:
    meaning: The credentials. They win over those of a profile.
  AWS_PROFILE:
    meaning: The profile whose keys, `credential_process`, `region`, `endpoint_url` and `ca_bundle` are used.
    default: "`default`"
  AWS_SHARED_CREDENTIALS_FILE, AWS_CONFIG_FILE:
    meaning: The files that hold the profiles.
    default: "`~/.aws/credentials` and `~/.aws/config`"
  AWS_REGION, AWS_DEFAULT_REGION:
    meaning: The bucket's region, in place of the profile's.
  AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL:
    meaning: The address of another service than AWS, in place of the profile's.
  AWS_CA_BUNDLE:
    meaning: The certificates to trust for that service, in place of the profile's.

What a builder is given:
  COMPONENT, REF, TARGET_ARCH:
    meaning: The row's component, its ref, and its CPU.
  CUDA_VERSION, PYTHON_VERSION, TORCH_VERSION, TORCH_VISION_VERSION, TORCH_AUDIO_VERSION:
    meaning: The versions of the row's entry in `build_matrix`.
  CXX11_ABI:
    meaning: Whether torch uses the C++11 ABI, as `TRUE` or `FALSE`.
  TORCH_CUDA_ARCH_LIST:
    meaning: >-
      The row's GPU list, or nothing. It is as you typed it if torch accepts that, and is otherwise respelt, as in
      `8.0;9.0+PTX`.
  MAX_JOBS:
    meaning: The row's `max_jobs`. For `auto` it is the number of cores.
  EXTRA_ENV:
    meaning: The row's `extra_env` as JSON. Its entries are exported too, and override every variable here.
  PATH, VIRTUAL_ENV:
    meaning: The row's `python`, `pip`, `ninja`, `nvcc` and any fetched compiler come first.
  CUDA_HOME, CUDA_PATH, CUDACXX, CUDAToolkit_ROOT:
    meaning: The row's CUDA toolkit, unless `requires_cuda` is false. `LIBRARY_PATH` has its stub of the driver.
  CUDNN_PATH:
    meaning: Where cuDNN is, if the row has `requires_cudnn` and cuDNN is inside the toolkit.
  WHEELHOUSE_LAUNCHER, PYTORCH_NVCC, CMAKE_*_COMPILER_LAUNCHER:
    meaning: The launcher, through which compilers reach the cache.
  TMPDIR:
    meaning: An empty folder beside the source.
  SOURCE_DATE_EPOCH:
    meaning: The source's timestamp, which build tools write into the wheel in place of the present time.
  GIT_CEILING_DIRECTORIES:
    meaning: It keeps `git describe` from finding your own repository around the source.
  NVTE_CMAKE_BUILD_DIR:
    meaning: The folder `build/cmake` in the source. Only the builder `transformer_engine` gets it.
