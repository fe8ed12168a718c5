#include "maintain/init.hpp"

#include <algorithm>

#include "config/load.hpp"
#include "host/cuda_toolkit.hpp"
#include "host/interpreter.hpp"
#include "host/machine.hpp"
#include "maintain/builder_script.hpp"
#include "maintain/config_edit.hpp"
#include "maintain/yaml_writer.hpp"
#include "os/files.hpp"
#include "os/text.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

constexpr const char* kDefaultPython = "3.12";
constexpr const char* kDefaultCuda = "13.0.2";
constexpr const char* kDefaultTorch = "2.11.0";
constexpr const char* kIgnoreLine = ".wheelhouse/";

constexpr std::string_view kTemplate =
    R"(# What to build. `wheelhouse check` validates this file, and `wheelhouse plan` says what needs building.

# Each component is built once for each entry. `wheelhouse add --python VERSION` adds a Python.
build_matrix:
  - {}

# Wheels load on any system with at least this glibc, whatever builds them. RHEL 8 has 2.28.
manylinux: {}

# `wheelhouse add NAME` adds one, and `wheelhouse bump NAME` upgrades it.
components: {{}}
)";

std::optional<Interpreter> own_python() {
  try {
    return inspect_interpreter("python3");
  } catch (const Error&) {
    return std::nullopt;
  }
}

MatrixChoice python_here(const std::optional<Interpreter>& python) {
  if (python) {
    return {"python", major_minor(python->version), python->program.string()};
  }
  return {"python", kDefaultPython, "the default, as there is no python3 on PATH"};
}

MatrixChoice cuda_here(const std::optional<InstalledTorch>& torch) {
  if (torch) {
    return {"cuda", full_cuda_version(torch->cuda), "that of the installed torch"};
  }
  if (const auto toolkit = find_cuda_toolkit("", {})) {
    return {"cuda", full_cuda_version(major_minor(toolkit->nvcc_version)), toolkit->home.string()};
  }
  return {"cuda", kDefaultCuda, "the default, as there is no CUDA here"};
}

std::vector<MatrixChoice> choose_target(const InitRequest& request) {
  const std::optional<Interpreter> python = own_python();
  // A build for the CPU says nothing of the stack that is wanted.
  const std::optional<InstalledTorch> torch =
      python && python->torch && !python->torch->cuda.empty() ? python->torch : std::nullopt;
  const auto unless_asked = [](MatrixChoice found, const std::string& asked) {
    return asked.empty() ? std::move(found) : MatrixChoice{found.key, asked, "as asked"};
  };
  std::vector<MatrixChoice> choices = {
      {"arch", host_arch().text(), "this machine"},
      unless_asked(python_here(python), request.python),
      unless_asked(cuda_here(torch), request.cuda),
      unless_asked(
          torch ? MatrixChoice{"torch", torch->public_version(), "installed in that Python"}
                : MatrixChoice{"torch", kDefaultTorch, "the default, as python3 has no torch for CUDA"},
          request.torch)};
  if (torch && request.torch.empty() && torch->cxx11_abi == false) {
    choices.push_back({"cxx11_abi", "FALSE", "that of the installed torch"});
  } else if (!request.torch.empty() && is_newer("2.7", request.torch) && is_newer("12.6", choices[2].value)) {
    choices.push_back({"cxx11_abi", "FALSE", "torch has that ABI only from 2.7, or from CUDA 12.6"});
  }
  return choices;
}

std::string manylinux_for(const std::string& cuda) {
  if (is_newer("12", cuda)) {
    return "false  # CUDA 11 does not take the compiler for that.";
  }
  return fmt::format(R"("{}")", replace_all(glibc_to_build_for(host_glibc()), ".", "_"));
}

std::string matrix_entry(const std::vector<MatrixChoice>& choices) {
  YamlNode entry = yaml_map("", {});
  for (const MatrixChoice& choice : choices) {
    entry.children.push_back(yaml_scalar(choice.key, choice.value));
    entry.children.back().plain = choice.key == "arch";
  }
  return YamlWriter{.pads_braces = true}.on_one_line(entry);
}

void ignore_state_folder(const fs::path& root, Transaction& transaction) {
  const std::string text = read_file_if_present(root / ".gitignore").value_or("");
  if (std::ranges::count(split_words(text, "\r\n"), kIgnoreLine) == 0) {
    const bool lacks_line_end = !text.empty() && !text.ends_with('\n');
    transaction.write(root / ".gitignore",
                      fmt::format("{}{}{}\n", text, lacks_line_end ? "\n" : "", kIgnoreLine));
  }
}

}  // namespace

std::string full_cuda_version(const std::string& release) {
  return release == major_minor(kDefaultCuda) ? kDefaultCuda : release + ".0";
}

std::vector<MatrixChoice> init_repository(const fs::path& file, const InitRequest& request) {
  if (fs::exists(fs::symlink_status(file))) {
    throw Error("{} exists, so this is a repository already; `wheelhouse add` adds to it",
                display_path(file));
  }
  std::vector<MatrixChoice> choices = choose_target(request);
  const std::string text = fmt::format(kTemplate, matrix_entry(choices), manylinux_for(choices[2].value));
  const Config config = parse_config(text, file);

  Transaction transaction;
  transaction.write(config.file, text);
  ignore_state_folder(config.root, transaction);
  write_shared_scripts(config.root, transaction);
  update_workflows(config, transaction);
  transaction.commit();
  return choices;
}

}  // namespace wheelhouse
