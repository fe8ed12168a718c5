#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/error.hpp"

namespace wheelhouse {

/// A call of nvcc or of the host's compiler that translates one source file.
struct CompileCommand {
  /// The compiler comes first. nvcc's option files are expanded.
  std::vector<std::string> arguments;
  fs::path source;
  /// Empty if the result is something else, such as PTX, or has no name given.
  fs::path object;
  /// Empty unless the call asks for a list of the headers that it reads.
  fs::path dependency_file;
  bool is_cuda = false;
  /// How many architectures nvcc compiles at once.
  int threads = 1;

  /// Nothing for any other call: a link, a question, or a build system's test of the compiler.
  static std::optional<CompileCommand> parse(const std::vector<std::string>& arguments, int cores);

  /// False if the object depends on more than the arguments and the files that it reads.
  bool is_cacheable() const;
  /// Whether nvcc makes an object whose GPU code is finished, so that no later link has to agree with it.
  bool is_whole_program() const;
  bool is_for_torch_extension() const;

  /// Arguments that also list every header, system headers too, in `dependency_file` or else in `spare`.
  std::vector<std::string> listing_headers(const fs::path& spare) const;
  CompileCommand with_one_thread() const;
};

/// Such as -march=native, in any call that compiles a project's files. Empty if it has none.
std::string native_cpu_flag(const std::vector<std::string>& arguments);

/// An option's value, which is `arguments[index]` from `offset` on.
struct OptionValue {
  size_t index;
  size_t offset;
};

/// Finds "-x value" and "-x=value", and also "-Ifolder" and "-t4".
std::vector<OptionValue> find_option(const std::vector<std::string>& arguments,
                                     std::initializer_list<std::string_view> names);

}  // namespace wheelhouse
