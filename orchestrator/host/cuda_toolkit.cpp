#include "host/cuda_toolkit.hpp"

#include <algorithm>

#include "config/stack.hpp"
#include "host/machine.hpp"
#include "os/process.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

std::vector<fs::path> candidate_homes(const std::string& release) {
  std::vector<fs::path> homes;
  for (const char* name : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto home = environment_variable(name)) {
      homes.push_back(fs::absolute(*home));
    }
  }
  if (const auto nvcc = find_program("nvcc")) {
    homes.push_back(fs::canonical(*nvcc).parent_path().parent_path());
  }
  homes.emplace_back("/usr/local/cuda-" + release);
  homes.emplace_back("/usr/local/cuda");
  return homes;
}

}  // namespace

std::optional<fs::path> CudaToolkit::find_header(const std::string& name) const {
  const fs::path system = "/usr/include";
  for (const fs::path& folder : {home / "include", system, system / (host_arch().text() + "-linux-gnu")}) {
    if (fs::exists(folder / name)) {
      return folder / name;
    }
  }
  return std::nullopt;
}

std::optional<CudaToolkit> cuda_toolkit_at(const fs::path& home) {
  try {
    // "Cuda compilation tools, release 13.0, V13.0.88"
    const std::string banner = output_of({{home / "bin/nvcc", "--version"}});
    const auto words = split_words(split_once(banner, ", V").second);
    return words.empty() ? std::nullopt : std::optional(CudaToolkit{home, words.front()});
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<CudaToolkit> find_cuda_toolkit(const std::string& version,
                                             const std::vector<std::string>& headers) {
  const std::string release = major_minor(version);
  for (const fs::path& home : candidate_homes(release)) {
    auto toolkit = cuda_toolkit_at(home);
    const auto has = [&](const std::string& header) { return toolkit->find_header(header).has_value(); };
    if (toolkit && (version.empty() || major_minor(toolkit->nvcc_version) == release) &&
        std::ranges::all_of(headers, has)) {
      return toolkit;
    }
  }
  return std::nullopt;
}

}  // namespace wheelhouse
