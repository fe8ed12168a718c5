#include "toolchain/python_environment.hpp"

#include <algorithm>

#include "net/http_url.hpp"
#include "os/files.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

constexpr const char* kProbe = R"(
import torch
print(torch.version.cuda, torch._C._GLIBCXX_USE_CXX11_ABI)
)";

bool is_folder_of_wheels(const std::string& index) {
  const std::optional<fs::path> folder = local_path(index);
  if (folder && !fs::is_directory(*folder)) {
    throw Error("torch_index names {}, which is not a folder", folder->string());
  }
  return folder && std::ranges::any_of(list_folder(*folder),
                                       [](const fs::path& file) { return file.extension() == ".whl"; });
}

void install_from(const Installer& installer, const std::string& requirement, const std::string& index) {
  const std::string action = fmt::format("install {} from torch_index", requirement);
  // torch goes first and alone, so that it cannot come from the default index as its dependencies may. uv
  // would not notice by itself that a wrong build has been replaced under the same name.
  std::vector<std::string> alone = {"pip", "install", "--no-deps", "--refresh-package", "torch", requirement};
  const bool is_flat = is_folder_of_wheels(index);
  if (is_flat) {
    alone.insert(alone.end(), {"--find-links", index, "--no-index"});
  } else {
    alone.insert(alone.end(), {"--index", index, "--default-index", index});
  }
  installer.run(action, alone);
  installer.run(action, {"pip", "install", is_flat ? "--find-links" : "--index", index, requirement});
}

/// The default index has one build of each torch, and only its dependencies tell which CUDA that is for.
/// Resolving them takes a moment, where downloading them takes gigabytes.
bool default_index_has(const Installer& installer, const std::string& requirement, const std::string& cuda) {
  const fs::path list = installer.folder() / "torch.in";
  write_file(list, requirement);
  const CapturedOutput pins = installer.attempt({"pip", "compile", "--quiet", "--no-header", "--no-annotate",
                                                 "--output-file", installer.folder() / "torch.txt", list});
  if (!pins.exit.succeeded() && !contains(pins.err, "No solution found")) {
    throw Error("cannot look for {} in the default package index:\n    {}", requirement, trim(pins.err));
  }
  const auto resolved = split_words(read_file_if_present(installer.folder() / "torch.txt").value_or(""));
  return std::ranges::any_of(resolved, [&](const std::string& pin) {
    return pin.starts_with("nvidia-cuda-runtime") &&
           major_minor(split_once(pin, "==").second) == major_minor(cuda);
  });
}

void check_torch(const fs::path& python, const Target& target) {
  const CapturedOutput probe = capture_output({{python, "-I", "-c", kProbe}});
  const auto words = split_words(probe.out);
  if (!probe.exit.succeeded() || words.size() < 2) {
    throw Error("torch {} was installed but cannot be imported:\n{}", target.torch, trim(probe.err));
  }
  const std::string& cuda = words[words.size() - 2];
  if (major_minor(cuda) != major_minor(target.cuda)) {
    throw Error(
        "the torch {} that was found is {}, but the row is for CUDA {}; set torch_index to an index of {} "
        "builds",
        target.torch, cuda == "None" ? "without CUDA" : "for CUDA " + cuda, target.cuda,
        cuda_label(target.cuda));
  }
  if ((words.back() == "True") != target.cxx11_abi) {
    throw Error(
        "torch {} was built {} the C++11 ABI, so the row's wheel could not load; set cxx11_abi: \"{}\"",
        target.torch, target.cxx11_abi ? "without" : "with", target.cxx11_abi ? "FALSE" : "TRUE");
  }
}

}  // namespace

void install_torch(const Installer& installer, const Target& target, const std::string& torch_index) {
  const std::string requirement = "torch==" + target.torch;
  const std::string label = cuda_label(target.cuda);
  if (!torch_index.empty()) {
    install_from(installer, requirement, torch_index);
  } else if (default_index_has(installer, requirement, target.cuda)) {
    installer.run("install " + requirement, {"pip", "install", requirement});
  } else {
    installer.run(fmt::format("get {} for {}, which the default package index lacks, from torch's own index "
                              "(torch_index can name a mirror)",
                              requirement, label),
                  {"pip", "install", "--torch-backend", label, requirement});
  }
  check_torch(installer.folder() / "bin/python", target);
}

}  // namespace wheelhouse
