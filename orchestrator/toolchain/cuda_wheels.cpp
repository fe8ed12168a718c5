#include "toolchain/cuda_wheels.hpp"

#include <set>

#include "host/machine.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"
#include "toolchain/installer.hpp"

namespace wheelhouse {
namespace {

/// Extras of cuda-toolkit. nvcc's own dependencies are named too, since only the extras pin them.
constexpr std::string_view kCompilerParts = "cccl,crt,cudart,culibos,nvcc,nvvm";
constexpr std::string_view kLibraryParts =
    "cublas,cufft,cupti,curand,cusolver,cusparse,nvjitlink,nvml,nvrtc,nvtx,profiler";

std::string major_of(const std::string& version) { return split(version, '.').front(); }

std::vector<std::string> requirements_of(const Row& row, const PythonEnvironment& environment) {
  const std::string& cuda = row.target.cuda;
  if (!needs_cuda_libraries(row)) {
    return {fmt::format("cuda-toolkit[{}]=={}", kCompilerParts, cuda)};
  }
  const auto as_in_torch = [&](std::string_view library) {
    const std::string name = fmt::format("nvidia_{}_cu{}", library, major_of(cuda));
    const auto version = installed_version(environment.site_packages(), name);
    return version ? fmt::format("{}=={}", name, *version) : name;
  };
  std::vector requirements = {fmt::format("cuda-toolkit[{},{}]=={}", kCompilerParts, kLibraryParts, cuda),
                              as_in_torch("nccl")};
  if (row.settings.requires_cudnn) {
    requirements.push_back(as_in_torch("cudnn"));
  }
  return requirements;
}

void link_if_absent(const fs::path& target, const fs::path& link) {
  if (!fs::exists(link)) {
    fs::create_symlink(target.lexically_relative(link.parent_path()), link);
  }
}

/// Gives the wheels' files the places and names that they have in an installed toolkit.
void arrange_as_toolkit(const fs::path& home) {
  for (const char* library : {"cudnn", "nccl"}) {
    for (const char* part : {"include", "lib"}) {
      std::error_code not_installed;
      for (const fs::path& file :
           fs::directory_iterator(home.parent_path() / library / part, not_installed)) {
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
std::set<std::string> driver_functions(const fs::path& header) {
  std::set<std::string> names;
  for (const char* streams :
       {"-UCUDA_API_PER_THREAD_DEFAULT_STREAM", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"}) {
    const auto words = split_words(output_of({{"cc", "-E", "-P", streams, header}}), " \t\r\n(;");
    for (size_t i = 1; i < words.size(); ++i) {
      if (words[i - 1] == "CUresult" && words[i].starts_with("cu")) {
        names.insert(words[i]);
      }
    }
  }
  return names;
}

}  // namespace

void make_driver_stub(const fs::path& home, const fs::path& folder) {
  std::string source;
  for (const std::string& name : driver_functions(home / "include/cuda.h")) {
    source += fmt::format("int {}(void) {{ return 34; }}\n", name);
  }
  write_file(folder / "libcuda.c", source);
  output_of(
      {.arguments = {"cc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-o", "libcuda.so", "libcuda.c"},
       .folder = folder});
}

bool nvcc_comes_as_wheel(const std::string& cuda_version) {
  return parse_unsigned(major_of(cuda_version)) >= 13U;
}

bool needs_cuda_libraries(const Row& row) {
  return row.component.requires_torch || row.settings.requires_cuda_libraries || row.settings.requires_cudnn;
}

CudaToolkit toolkit_from_wheels(const Row& row, const PythonEnvironment& environment, Progress& progress) {
  const std::string& cuda = row.target.cuda;
  const std::vector<std::string> requirements = requirements_of(row, environment);
  const fs::path folder =
      user_cache_folder() / "cuda" /
      fmt::format("{}-{}-{}", cuda, host_arch(), sha256_of(join(requirements, " ")).substr(0, 12));
  const fs::path home = folder / "nvidia" / ("cu" + major_of(cuda));

  ensure_cached_folder(folder, "CUDA " + cuda, [&](FolderState state) {
    progress.start_phase(fmt::format("installing CUDA {} from NVIDIA's wheels", cuda));
    std::vector<std::string> arguments = {"pip",      "install", "--python", environment.python(),
                                          "--target", folder};
    arguments.insert(arguments.end(), requirements.begin(), requirements.end());
    Installer(folder, state, progress)
        .run(fmt::format("install CUDA {} from wheels (CUDA_HOME can name an installed toolkit)", cuda),
             arguments);
    arrange_as_toolkit(home);
    // No wheel has one.
    make_driver_stub(home, home / "lib/stubs");
  });
  const auto toolkit = cuda_toolkit_at(home);
  if (!toolkit) {
    throw Error("the nvcc in {} does not run here; install CUDA {} and set CUDA_HOME", home.string(), cuda);
  }
  return *toolkit;
}

}  // namespace wheelhouse
