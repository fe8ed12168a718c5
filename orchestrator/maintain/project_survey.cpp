#include "maintain/project_survey.hpp"

#include <algorithm>

#include "os/files.hpp"
#include "os/text.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {
namespace {

using Words = std::initializer_list<std::string_view>;

/// The first of `words` that the text has; empty if none.
std::string_view first_in(std::string_view text, Words words) {
  const auto* const found = std::ranges::find_if(words, [&](auto word) { return contains(text, word); });
  return found == words.end() ? "" : *found;
}

/// The first file of each kind, relative to the project, and the text of its CMake files.
struct SourceFiles {
  std::string compiled;
  std::string cuda;
  std::string cmake_code;
  size_t cuda_files = 0;

  void add_folder(const fs::path& top, const fs::path& folder) {
    for (const fs::path& path : list_folder(folder)) {
      const std::string name = path.filename().string();
      if (name.starts_with('.') || fs::is_symlink(path)) {
        continue;
      }
      if (!fs::is_directory(path)) {
        add_file(top, path);
      } else if (!is_one_of(name, {"test", "tests", "example", "examples", "docs", "benchmarks",
                                   "third_party", "3rdparty"})) {
        add_folder(top, path);
      }
    }
  }

  void add_file(const fs::path& top, const fs::path& file) {
    const std::string ending = file.extension().string();
    if (compiled.empty() && is_one_of(ending, {".c", ".cc", ".cpp", ".cxx", ".cu", ".pyx", ".rs"})) {
      compiled = file.lexically_relative(top).string();
    }
    if (ending == ".cu" && ++cuda_files == 1) {
      cuda = file.lexically_relative(top).string();
    }
    if (file.filename() == "CMakeLists.txt") {
      cmake_code += read_code(file) + "\n";
    }
  }
};

Verdict judge_portable(const ProjectMetadata& project, const SourceFiles& files) {
  if (!first_in(project.backend, {"scikit_build", "mesonpy", "maturin", "cmake"}).empty()) {
    return {false, "its build backend is " + project.backend};
  }
  if (project.declares_extensions) {
    return {false, "pyproject.toml has ext-modules"};
  }
  if (const auto word =
          first_in(project.setup_script, {"ext_modules", "_extensions", "cffi_modules", "skbuild"});
      !word.empty()) {
    return {false, fmt::format("setup.py has {}", word)};
  }
  // Sources alone prove nothing: some packages ship them, to compile at run time.
  if (!files.compiled.empty() && (project.has_build_hooks || contains(project.setup_script, "cmdclass"))) {
    return {false, "it has build steps of its own, and " + files.compiled};
  }
  return {true, "its build compiles nothing"};
}

Verdict judge_torch(const ProjectMetadata& project, const SourceFiles& files, bool compiles) {
  if (std::ranges::count(project.build_requirements, "torch", requirement_name) > 0) {
    return {true, "torch is a build requirement"};
  }
  if (!first_in(project.setup_script, {"import torch", "from torch ", "from torch."}).empty()) {
    return {true, "setup.py imports torch"};
  }
  if (compiles && contains(files.cmake_code, "find_package(Torch")) {
    return {true, "its CMake files look for torch"};
  }
  return {false, "its build does not use torch"};
}

Verdict judge_cuda(const ProjectMetadata& project, const SourceFiles& files, bool compiles) {
  if (!compiles) {
    return {false, "its build compiles nothing"};
  }
  if (!files.cuda.empty()) {
    return {true, "it has " + files.cuda};
  }
  const auto word = first_in(project.setup_script + files.cmake_code,
                             {"CUDAExtension", "CUDAToolkit", "CUDA_HOME", "enable_language(CUDA", "nvcc"});
  return word.empty() ? Verdict{false, "it has no CUDA code"}
                      : Verdict{true, fmt::format("its build files have {}", word)};
}

Verdict judge_cuda_libraries(const ProjectMetadata& project, const SourceFiles& files) {
  const auto word = first_in(project.setup_script + files.cmake_code,
                             {"cublas", "cusparse", "cusolver", "cufft", "curand", "nvrtc"});
  return {!word.empty(), fmt::format("its build files have {}", word)};
}

bool names_only_special_targets(std::string_view script) {
  std::vector<std::string> targets = split_words(script, "\"',=[] \r\n");
  std::erase_if(targets, [](const std::string& word) { return !word.starts_with("sm_"); });
  return contains(script, "-gencode") && !contains(script, "TORCH_CUDA_ARCH_LIST") && !targets.empty() &&
         std::ranges::all_of(
             targets, [](const std::string& name) { return name.ends_with('a') || name.ends_with('f'); });
}

}  // namespace

ProjectSurvey survey_project(const fs::path& folder) {
  const ProjectMetadata project = read_project_metadata(folder);
  SourceFiles files;
  files.add_folder(folder, folder);
  const Verdict portable = judge_portable(project, files);
  const std::string& script = project.setup_script;
  return {.metadata = project,
          .portable = portable,
          .requires_torch = judge_torch(project, files, !portable.holds),
          .requires_cuda = judge_cuda(project, files, !portable.holds),
          .requires_cuda_libraries = judge_cuda_libraries(project, files),
          .uses_cmake = !portable.holds && !files.cmake_code.empty(),
          .reads_cmake_args =
              !first_in(project.backend + script, {"scikit_build", "skbuild", "CMAKE_ARGS"}).empty(),
          .needs_special_gpus = names_only_special_targets(script),
          .variable_switches = switches_in_setup_script(script),
          .cmake_switches = switches_in_cmake_code(files.cmake_code),
          .cuda_files = portable.holds ? 0 : files.cuda_files};
}

}  // namespace wheelhouse
