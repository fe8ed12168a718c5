# Every code of the audit and of `doctor`, by section. tests/manual/explain_test.py holds the list to the sources.
The archive and its files:
  unreadable:
    meaning: The archive, one of its members or its RECORD file is damaged, missing or over a limit.
    level: error
    fix: Download or build the wheel again.
  record-mismatch:
    meaning: A member's hash or size is not the one that the RECORD file lists, so it was changed after packing.
    level: error
    fix: Edit wheels with `python -m wheel unpack` and `python -m wheel pack`, which rewrite RECORD.
  unlisted-member:
    meaning: The archive has a member that its RECORD file does not list.
    level: error
    fix: Pack it again with `python -m wheel pack`.
  missing-member:
    meaning: The RECORD file lists a member that the archive lacks.
    level: error
    fix: Pack it again with `python -m wheel pack`.
  unsafe-path:
    meaning: A member would be installed outside the target folder, or its name is too long for Linux.
    level: error
    fix: Correct the package's list of files.
  duplicate-member:
    meaning: Two members would be installed at the same path.
    level: error
    fix: Correct the package's list of files.
  damaged-library:
    meaning: An ELF file, or the GPU code in it, is cut short or corrupt.
    level: error
    fix: Build it again, and check that the disk is not full.
  placeholder:
    meaning: >-
      Something stands in for real content. A member is a Git LFS pointer or has one compiled in, the wheel is an
      editable one, or a library is empty or is what is left of a symbolic link.
    level: error, or a warning for a library that nothing needs
    fix: Install `git-lfs`, build a normal wheel, or pack the file that the link leads to.
  stray-files:
    meaning: The wheel installs a top-level name such as `tests`, which other packages overwrite.
    level: warning
    fix: Leave that folder out of the package.
  empty-wheel:
    meaning: The wheel installs nothing and requires nothing.
    level: warning
    fix: Check that the build backend finds the package's folders.
  not-executable:
    meaning: A program in the wheel has lost the permission to run.
    level: warning
    fix: Run `chmod +x` on it before it is packed.

Metadata:
  name-mismatch:
    meaning: The name or version in the file name is not the one in METADATA, as after a rename. pip refuses it.
    level: error
    fix: Give the file its name back. In a builder, `strip_wheel_local_version` removes a `+label` properly.
  tag-mismatch:
    meaning: The tags in the file name are not those in the WHEEL file, as after a rename.
    level: error, or a warning for a rename from `linux` to `manylinux`
    fix: Change tags with `python -m wheel tags`, or set `manylinux` in versions.yaml.
  wheel-version:
    meaning: The wheel has a version of the wheel format that installers do not know.
    level: error
    fix: Build it with a standard build backend.
  invalid-metadata:
    meaning: >-
      pip refuses a `Requires-Dist` line such as `numpy>=1.20.*`, a script's entry point, or text that is not UTF-8.
    level: >-
      error, or a warning where installers only ignore something: an invalid `Requires-Python` or extra, a repeated
      field, or the fields after a broken line
    fix: Correct the project's metadata with a patch.
  wrong-requirement:
    meaning: >-
      `Requires-Python` excludes the Python of the wheel's tag, or a requirement excludes the row's torch, torchvision
      or torchaudio. A requirement counts only if its marker is certain to hold, so those of extras never do.
    level: error, or a warning if it requires a package for another CUDA or another version of a wheel of its own row
    fix: Lift the pin with a patch, or keep the row out with `python_versions` or `torch_versions`.
  url-requirement:
    meaning: The wheel requires a package by URL. A `file:` URL exists on one machine only, and uv follows no other.
    level: error for a `file:` URL, and otherwise a warning
    fix: Require the package by name with a patch, and add it as a component.
  wrong-label:
    meaning: The version has a label such as `+cu128`, and the row has another CUDA.
    level: warning
    fix: Call `strip_wheel_local_version` at the end of the builder.

GPU code:
  no-gpu-code:
    meaning: >-
      GPUs were asked for, and there are no kernels at all. Many packages leave them out on a machine without a GPU.
      Of a row's wheels, one with kernels is enough.
    level: error, or a warning for a row that requires CUDA and has no GPU list
    fix: >-
      Turn the package's CUDA switch on in `extra_env`, as with `FORCE_CUDA: 1`. For a package that compiles at run
      time, set `verify_wheel_archs: false`.
  missing-gpu-arch:
    meaning: >-
      A library has kernels, but no machine code for one of the listed GPUs. On that GPU it fails with "no kernel image
      is available".
    level: error
    fix: >-
      Set `enforce_arch_list: true`, as the package may ignore the list. If the library is written for fewer GPUs on
      purpose, name it in `exempt_libraries`.
  missing-ptx:
    meaning: The GPU list has an item with `+PTX`, and a library has no PTX for that GPU or an older one.
    level: error
    fix: "Set `enforce_arch_list: true`, or drop `+PTX`."

Loading:
  undefined-symbol:
    meaning: >-
      A library calls a function that nothing in the environment defines, so `import` fails with "undefined symbol".
      Nearly always it was built against another version of torch, or with the other C++ ABI. Names that start
      with `c10::`, `at::` or `torch::` are torch's.
    level: error, or a warning in a plug-in, or if a dependency that is not installed might define it
    fix: >-
      Build the package for the torch that you have, as `wheelhouse install NAME` does. Or install the torch that it
      was built for, which a wheel does not record: ask whoever built it.
  missing-library:
    meaning: >-
      A library needs another that is not in the wheel, the environment or the system, so `import` fails with "cannot
      open shared object file". For `libcudart.so.N`, the wheel is for CUDA N and your torch is not.
    level: error, or a warning in a plug-in, or if a dependency that is not installed might bring it
    fix: Use a wheel for your torch's CUDA, or install the package that has the library.
  wrong-interpreter:
    meaning: The Python that `--against` names is not one that the wheel's tags are for.
    level: error
    fix: Name another Python, or build the wheel for this one.
  wrong-suffix:
    meaning: A module's file name is for another Python than the wheel's tags say, so Python would not find it.
    level: error
    fix: Have the builder use the `python` that is first on its `PATH`, and remove stale build output from the source.
  wrong-machine:
    meaning: A library is compiled for another CPU than the wheel's tags say.
    level: error
    fix: Leave prebuilt libraries for other CPUs out of the package.
  wrong-libc:
    meaning: A library is built for musl and tagged manylinux, or the other way round.
    level: error in an essential library, and otherwise a warning
    fix: Build it against the C library that its tag names.
  glibc-too-new:
    meaning: >-
      A library needs a newer glibc than its manylinux tag, `max_glibc` or `manylinux` promises. A wheel built with CUDA
      13 fails its tag only beyond 2.28, as that CUDA supports nothing older.
    level: error, or a warning in a plug-in
    fix: Set `manylinux` in versions.yaml, which builds against that glibc.
  libstdc++-too-new:
    meaning: A library needs a newer libstdc++ than the systems with the promised glibc have.
    level: error, or a warning in a plug-in
    fix: Set `manylinux` in versions.yaml, and do not override its compiler with `CC` or `CXX`.
  library-too-new:
    meaning: A library needs a newer libgcc or zlib than the systems with the promised glibc have.
    level: error in an essential library, and otherwise a warning
    fix: Set `manylinux` in versions.yaml.
  bundled-driver:
    meaning: The wheel holds a copy of `libcuda.so`, which must match the kernel module of each machine.
    level: error
    fix: Leave it out, as with `auditwheel repair --exclude libcuda.so.1`.
  unreachable-library:
    meaning: >-
      A library needs another of the same wheel, and has no run path from `$ORIGIN` that leads to it. Nothing is
      reported if that other may be loaded first: by a third library, or by Python code that names its file or uses
      `RTLD_GLOBAL`.
    level: error if it has a run path into the build machine instead, and otherwise a warning
    fix: Link it with `-Wl,-rpath,'$ORIGIN'`, followed by the relative folder.
  executable-stack:
    meaning: A library asks for an executable stack, and glibc 2.41 and later refuse to load it.
    level: error in an essential library of a manylinux wheel or on such a glibc, and otherwise a warning
    fix: Link it with `-Wl,-z,noexecstack`.
  misaligned:
    meaning: >-
      No loader can map one of a library's segments, or those before glibc 2.35 cannot and the tag promises such a
      system.
    level: error in an essential library, and otherwise a warning
    fix: Do not strip a library after `patchelf` has changed it.
  build-path:
    meaning: A run path, a script's first line or a `.pth` file points into the machine that built the wheel.
    level: warning
    fix: Make the path relative, or remove it.
  not-manylinux:
    meaning: >-
      The wheel needs a library that not every Linux system has. In a row with `manylinux`, it therefore keeps its
      plain `linux` tag.
    level: warning
    fix: Bring the library in the wheel, link it statically, or have users install it.
  unstable-abi:
    meaning: An `abi3` wheel calls a function that is not in the stable ABI of the oldest Python that it names.
    level: warning
    fix: Compile with `Py_LIMITED_API`, or build one wheel for each Python.
  links-libpython:
    meaning: A module needs `libpython`, which many Pythons lack.
    level: warning
    fix: Do not link it. With CMake, link to `Python::Module` and not to `Python::Python`.
  private-glibc:
    meaning: A library uses symbols that are private to one release of glibc.
    level: warning
    fix: Leave glibc's own libraries out of the wheel.
  static-tls:
    meaning: >-
      A library wants more static thread-local storage than glibc keeps for libraries that are loaded late, so `import`
      may fail with "cannot allocate memory in static TLS block".
    level: warning
    fix: Compile it without `-ftls-model=initial-exec`, or load it first with `LD_PRELOAD`.
  page-size:
    meaning: An aarch64 library does not load on a kernel with 64 KiB pages, such as GH200 systems often run.
    level: warning, or an error from `doctor` on such a kernel
    fix: Link it with `-Wl,-z,max-page-size=65536`.
  cpu-level:
    meaning: >-
      A library is marked as needing x86-64-v2 or later. The audit does not disassemble, so this mark and `native-cpu`
      are its only signs of newer instructions.
    level: warning, or an error from `doctor` on an older CPU
    fix: Build it without `-march`.
  native-cpu:
    meaning: >-
      The build gave a compiler `-march=native` or `-mcpu=native`, so the wheel may stop with "Illegal instruction" on
      another CPU. Only `build` can see this.
    level: warning
    fix: Turn the package's switch for native code off in `extra_env`.
  not-examined:
    meaning: A library is 32-bit, big-endian or without a table of sections, so only its CPU was checked.
    level: warning

Fitting a machine:
  cpu:
    meaning: The wheel's tags are for another CPU.
    level: error
    fix: Add a `build_matrix` entry for this machine; `doctor` prints it.
  python:
    meaning: The wheel's tags are for another Python, or its `Requires-Python` excludes this one.
    level: error
    fix: Use another Python, or run `wheelhouse add --python X.Y` in the repository.
  torch:
    meaning: The wheel is built for another version of torch than the installed one.
    level: error, or a warning if only the patch release differs
    fix: Install that torch, or add the `build_matrix` entry that `doctor` prints.
  cuda:
    meaning: The wheel is built for another CUDA than the installed torch is, or that torch is built without CUDA.
    level: error for a wheel, and a warning for torch alone
    fix: Install torch's build for that CUDA, or add the `build_matrix` entry that `doctor` prints.
  cxx11-abi:
    meaning: The wheel and the installed torch use different layouts of C++ strings, so their symbols do not match.
    level: error
    fix: Add the `build_matrix` entry that `doctor` prints.
  gpu-arch:
    meaning: >-
      The wheel has no code that runs on one of the GPUs, where it would fail with "no kernel image is available".
    level: error
    fix: Run `wheelhouse install NAME --gpu-archs LIST`, or in a repository add the GPU to `torch_cuda_arch_list`.
  ptx:
    meaning: The wheel has only PTX for one of the GPUs, which the driver must compile on first use.
    level: warning, or an error if the driver is too old for that version of PTX
    fix: Add that GPU's compute capability to `torch_cuda_arch_list`.
  driver:
    meaning: The wheel or the installed torch needs a newer major version of CUDA than the driver supports.
    level: error
    fix: Install the driver that `doctor` names, or use a torch and wheels for an older CUDA.
  glibc:
    meaning: The wheel needs a newer glibc than this machine has.
    level: error
    fix: Build it with `manylinux` in versions.yaml.
  libstdc++:
    meaning: The wheel needs a newer libstdc++ than the one that this Python would load.
    level: error
    fix: Install a newer libstdc++, also in a conda environment, or build the wheel with `manylinux`.
  host-library:
    meaning: The wheel needs a library that neither the system, `LD_LIBRARY_PATH` nor an installed package has.
    level: error, or a warning if only a plug-in needs it
    fix: Install the system package that has it, or add its folder to `LD_LIBRARY_PATH`.
  vendor:
    meaning: The wheel is built with NVIDIA's CUDA, and the machine's accelerators are another vendor's.
    level: error
    fix: Use that vendor's build of the package.
  yanked:
    meaning: The wheel has been withdrawn from the index.
    level: error
  absent:
    meaning: The index does not have the package, or has it only for other versions of CUDA and torch.
    level: error
    fix: Add the package or the `build_matrix` entry to the index's repository.
  older:
    meaning: This wheel fits, but the index has a newer version that does not.
    level: warning
  no-torch:
    meaning: No torch is installed, so the wheel could not be checked against one.
    level: warning
    fix: First install the torch that the wheel is for, in its build for the wheel's CUDA.
  no-gpu:
    meaning: No GPU was found, so the wheel's kernels could not be checked.
    level: warning
    fix: Name the GPUs that it is to run on, as in `--gpu-archs 9.0`.
  names-only:
    meaning: The index has no `wheels.json`, so its wheels were judged by their names alone.
    level: warning
    fix: Download the wheel, and give the file to `doctor`.
  smi:
    meaning: A vendor's devices are on the PCI bus, but its program, such as `nvidia-smi`, is missing, fails or hangs.
    level: warning
    fix: Install the driver, or start the container with access to the devices.
  empty:
    meaning: The index lists no wheel.
    level: error
    fix: Check the address, and run `wheelhouse up` in its repository.
  credentials:
    meaning: The printed commands leave out the credentials of the index's URL.
    level: warning
    fix: Put them in `~/.netrc`.
