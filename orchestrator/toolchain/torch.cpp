#include "toolchain/python_environment.hpp"

#include <algorithm>

#include "net/http_url.hpp"
#include "os/files.hpp"
#include "os/text.hpp"
#include "toolchain/torch_builds.hpp"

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

void install_from_own_index(const Installer& installer, const Target& target,
                            const std::string& requirement) {
  const std::string label = cuda_label(target.cuda);
  const CapturedOutput output = installer.attempt({"pip", "install", "--torch-backend", label, requirement});
  if (output.exit.succeeded()) {
    return;
  }
  const std::vector<std::string> nearest = nearest_torch_builds(installer, target);
  throw Error(
      "cannot get {} for {} and Python {}, which the default package index lacks, from torch's own index "
      "(torch_index can name a mirror):\n    {}{}{}",
      requirement, label, target.python, indented(output.err),
      nearest.empty() ? "" : "\n  The nearest builds that the default index has:\n    ",
      join(nearest, "\n    "))
      .see("cannot-get-torch");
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
        cuda_label(target.cuda))
        .see("cannot-get-torch");
  }
  if ((words.back() == "True") != target.cxx11_abi) {
    throw Error(
        "torch {} was built {} the C++11 ABI, so the row's wheel could not load; set cxx11_abi: \"{}\"",
        target.torch, target.cxx11_abi ? "without" : "with", target.cxx11_abi ? "FALSE" : "TRUE")
        .see("cannot-get-torch");
  }
}

}  // namespace

void install_torch(const Installer& installer, const Target& target, const std::string& torch_index) {
  const std::string requirement = "torch==" + target.torch;
  if (!torch_index.empty()) {
    install_from(installer, requirement, torch_index);
  } else if (cuda_of_default_torch(installer, target.torch) == major_minor(target.cuda)) {
    installer.run("install " + requirement, {"pip", "install", requirement});
  } else {
    install_from_own_index(installer, target, requirement);
  }
  check_torch(installer.folder() / "bin/python", target);
}

}  // namespace wheelhouse
