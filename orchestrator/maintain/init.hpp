#pragma once

#include <string>
#include <vector>

#include "os/error.hpp"

namespace wheelhouse {

/// Whatever is empty is taken from this machine.
struct InitRequest {
  std::string python;
  std::string cuda;
  std::string torch;
};

/// One value of the new matrix entry.
struct MatrixChoice {
  std::string key;
  std::string value;
  std::string reason;
};

/// Makes the folder of `file` a wheelhouse repository with no component. It overwrites nothing.
std::vector<MatrixChoice> init_repository(const fs::path& file, const InitRequest& request);

/// Neither torch nor nvcc tells the third number of the toolkit's version, which NVIDIA's wheels go by.
std::string full_cuda_version(const std::string& release);

}  // namespace wheelhouse
