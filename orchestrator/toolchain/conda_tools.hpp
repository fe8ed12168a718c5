#pragma once

#include "host/cuda_toolkit.hpp"
#include "host/python.hpp"
#include "matrix/row.hpp"
#include "toolchain/progress.hpp"

// What conda-forge supplies. Each is installed into the cache on first use.

namespace wheelhouse {

/// The cached folder `name` with these packages. `arrange` completes it after they are installed.
fs::path conda_folder(const std::string& name, const std::string& subject,
                      const std::vector<std::string>& specs, Progress& progress,
                      const std::function<void(const fs::path&)>& arrange = {});

Python fetched_python(const PythonVersion& series, Progress& progress);

/// The program itself.
fs::path fetched_patchelf(Progress& progress);

/// A GCC whose programs and libraries load on any mainstream system with that glibc, such as "2.28". Its
/// bin/ has gcc, c++, ar and their like under those names.
fs::path fetched_compiler(const std::string& glibc, Progress& progress);

}  // namespace wheelhouse
