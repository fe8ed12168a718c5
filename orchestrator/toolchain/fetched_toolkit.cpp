#include "toolchain/fetched_toolkit.hpp"

#include <set>

#include "host/machine.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"
#include "toolchain/conda_tools.hpp"
#include "toolchain/installer.hpp"

namespace wheelhouse {
namespace {

/// Extras of cuda-toolkit. nvcc's own dependencies are named too, since only the extras pin them.
constexpr std::string_view kCompilerParts = "cccl,crt,cudart,culibos,nvcc,nvvm";
constexpr std::string_view kLibraryParts =
    "cublas,cufft,cupti,curand,cusolver,cusparse,nvjitlink,nvml,nvrtc,nvtx,profiler";

/// The same two, as conda-forge names them.
constexpr std::string_view kCompilerPackages = "cuda-nvcc-impl cuda-cccl cuda-cudart-dev cuda-driver-dev";
constexpr std::string_view kLibraryPackages =
    "libcublas-dev libcufft-dev cuda-cupti-dev libcurand-dev libcusolver-dev libcusparse-dev "
    "libnvjitlink-dev "
    "cuda-nvml-dev cuda-nvrtc-dev cuda-nvtx-dev cuda-profiler-api";

std::string major_of(const std::string& version) { return split(version, '.').front(); }

/// The wheels of NCCL and cuDNN, as far as the row needs them.
std::vector<std::string> separate_libraries(const Row& row, const Toolchain& toolchain) {
  std::vector<std::string> requirements;
  for (const auto& [library, is_needed] :
       {std::pair("nccl", needs_cuda_libraries(row)), {"cudnn", row.settings.requires_cudnn}}) {
    const std::string name = fmt::format("nvidia_{}_cu{}", library, major_of(row.target.cuda));
    if (const auto version = installed_version(toolchain.shared_packages, name); is_needed) {
      requirements.push_back(version ? fmt::format("{}=={}", name, *version) : name);
    }
  }
  return requirements;
}

void link_if_absent(const fs::path& target, const fs::path& link) {
  if (!fs::exists(link)) {
    fs::create_symlink(target.lexically_relative(link.parent_path()), link);
  }
}

/// Gives the files the places and names that they have in an installed toolkit. `wheels` is their nvidia/.
void arrange_as_toolkit(const fs::path& home, const fs::path& wheels) {
  for (const char* library : {"cudnn", "nccl"}) {
    for (const char* part : {"include", "lib"}) {
      std::error_code not_installed;
      for (const fs::path& file : fs::directory_iterator(wheels / library / part, not_installed)) {
        link_if_absent(file, home / part / file.filename());
      }
    }
  }
  for (const fs::path& library : list_folder(home / "lib")) {
    const std::string name = library.filename();
    if (const size_t suffix = name.find(".so."); suffix != std::string::npos) {
      link_if_absent(library, home / "lib" / name.substr(0, suffix + 3));
    }
  }
  link_if_absent(home / "lib", home / "lib64");
}

/// The driver's functions by the names that the linker sees, to which cuda.h's macros add suffixes.
std::set<std::string> driver_functions(const Toolchain& toolchain, const fs::path& header) {
  std::set<std::string> names;
  for (const char* streams :
       {"-UCUDA_API_PER_THREAD_DEFAULT_STREAM", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"}) {
    const auto words = split_words(
        output_of({.arguments = {"cc", "-E", "-P", streams, header}, .environment = toolchain.environment}),
        " \t\r\n(;");
    for (size_t i = 1; i < words.size(); ++i) {
      if (words[i - 1] == "CUresult" && words[i].starts_with("cu")) {
        names.insert(words[i]);
      }
    }
  }
  return names;
}

std::string digest_of(const std::vector<std::string>& requirements) {
  return sha256_of(join(requirements, " ")).substr(0, 12);
}

void install_wheels(const Installer& installer, const Row& row, const Toolchain& toolchain,
                    std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   {"pip", "install", "--python", toolchain.python, "--target", installer.folder()});
  installer.run(
      fmt::format("install CUDA {} from wheels (CUDA_HOME can name an installed toolkit)", row.target.cuda),
      arguments);
}

fs::path toolkit_from_wheels(const Row& row, const Toolchain& toolchain, Progress& progress) {
  const std::string& cuda = row.target.cuda;
  std::vector<std::string> requirements = separate_libraries(row, toolchain);
  const std::string more_parts = needs_cuda_libraries(row) ? fmt::format(",{}", kLibraryParts) : "";
  requirements.insert(requirements.begin(),
                      fmt::format("cuda-toolkit[{}{}]=={}", kCompilerParts, more_parts, cuda));
  const fs::path folder =
      user_cache_folder() / "cuda" / fmt::format("{}-{}-{}", cuda, host_arch(), digest_of(requirements));
  fs::path home = folder / "nvidia" / ("cu" + major_of(cuda));

  ensure_cached_folder(folder, "CUDA " + cuda, [&](FolderState state) {
    progress.start_phase(fmt::format("installing CUDA {} from NVIDIA's wheels", cuda));
    install_wheels(Installer(folder, state, progress), row, toolchain, requirements);
    arrange_as_toolkit(home, home.parent_path());
    // No wheel has one.
    make_driver_stub(toolchain, home, home / "lib/stubs");
  });
  return home;
}

fs::path toolkit_from_conda(const Row& row, const Toolchain& toolchain, Progress& progress) {
  const std::string cuda = major_minor(row.target.cuda);
  std::vector<std::string> wheels = separate_libraries(row, toolchain);
  const std::vector<std::string> specs = split_words(
      fmt::format("cuda-version={} {} {}", cuda, kCompilerPackages, wheels.empty() ? "" : kLibraryPackages));
  return conda_folder(fmt::format("cuda{}-{}", cuda, digest_of(wheels)), "CUDA " + cuda, specs, progress,
                      [&](const fs::path& home) {
                        const fs::path target = list_folder(home / "targets").front();
                        if (!wheels.empty()) {
                          wheels.emplace_back("--no-deps");
                          install_wheels(Installer(home / "wheels", FolderState::missing, progress), row,
                                         toolchain, wheels);
                        }
                        arrange_as_toolkit(target, home / "wheels/nvidia");
                        make_folders(home / "include");
                        for (const fs::path& header : list_folder(target / "include")) {
                          link_if_absent(header, home / "include" / header.filename());
                        }
                        link_if_absent(target / "lib", home / "lib64");
                        // A build that links with -L$CUDA_HOME/lib must not find conda's own runtime there.
                        remove_tree(home / "lib/libstdc++.so");
                        remove_tree(home / "lib/libgcc_s.so");
                      });
}

}  // namespace

void make_driver_stub(const Toolchain& toolchain, const fs::path& home, const fs::path& folder) {
  std::string source;
  for (const std::string& name : driver_functions(toolchain, home / "include/cuda.h")) {
    source += fmt::format("int {}(void) {{ return 34; }}\n", name);
  }
  write_file(folder / "libcuda.c", source);
  output_of(
      {.arguments = {"cc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-o", "libcuda.so", "libcuda.c"},
       .folder = folder,
       .environment = toolchain.environment});
}

bool can_fetch_toolkit(const std::string& cuda_version) {
  return parse_unsigned(major_of(cuda_version)) >= 12U;
}

bool needs_cuda_libraries(const Row& row) {
  return row.component.requires_torch || row.settings.requires_cuda_libraries || row.settings.requires_cudnn;
}

CudaToolkit fetched_toolkit(const Row& row, const Toolchain& toolchain, Progress& progress) {
  const std::string& cuda = row.target.cuda;
  const fs::path home =
      (major_of(cuda) == "12" ? toolkit_from_conda : toolkit_from_wheels)(row, toolchain, progress);
  const auto toolkit = cuda_toolkit_at(home);
  if (!toolkit) {
    throw Error("the nvcc in {} does not run here; install CUDA {} and set CUDA_HOME", home.string(), cuda);
  }
  return *toolkit;
}

}  // namespace wheelhouse
