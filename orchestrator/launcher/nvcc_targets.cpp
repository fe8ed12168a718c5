#include "launcher/nvcc_targets.hpp"

#include "os/error.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// A list of codes may be in brackets, or in quotes that a build system has escaped.
constexpr std::string_view kPunctuation = "=,[]\"\\ ";

GpuCode parse_code(std::string_view name) {
  const auto [kind, number] = split_once(name, "_");
  if (!is_one_of(kind, {"sm", "compute"})) {
    throw Error("'{}' is neither machine code nor PTX", name);
  }
  return {kind == "sm" ? GpuCodeKind::cubin : GpuCodeKind::ptx, parse_gpu_arch(std::string(number))};
}

/// From "arch=compute_80,code=[sm_80,sm_86]".
void add_generated(NvccTargets& targets, std::string_view value) {
  const auto words = split_words(value, kPunctuation);
  if (words.size() < 4 || words[0] != "arch" || words[2] != "code") {
    throw Error("'{}' is not arch=...,code=...", value);
  }
  for (size_t i = 3; i < words.size(); ++i) {
    targets.insert({parse_code(words[1]).arch, parse_code(words[i])});
  }
}

/// From the values of -arch and -code.
void add_shorthand(NvccTargets& targets, const std::string& arch, const std::string& codes) {
  if (!codes.empty()) {
    add_generated(targets, fmt::format("arch={},code={}", arch, codes));
  } else if (!is_one_of(arch, {"", "native", "all", "all-major"})) {
    const GpuCode code = parse_code(arch);
    targets.insert({{code.arch, code}, {code.arch, {GpuCodeKind::ptx, code.arch}}});
  }
}

/// Such an option's value is for another program, whatever it looks like.
bool passes_value_on(std::string_view word) {
  return !contains(word, "=") && (word.starts_with("-X") || word.ends_with("-options"));
}

NvccCall read_call(const std::vector<std::string>& arguments) {
  NvccCall call;
  std::string arch;
  std::string codes;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    const std::string_view name = split_once(word, "=").first;
    const auto value = [&] { return name == word ? arguments.at(++i) : word.substr(name.size() + 1); };
    if (is_one_of(name, {"-gencode", "--generate-code"})) {
      add_generated(call.targets, value());
    } else if (is_one_of(name, {"-arch", "--gpu-architecture"})) {
      arch = value();
    } else if (is_one_of(name, {"-code", "--gpu-code"})) {
      codes += "," + value();
    } else if (is_one_of(name, {"-optf", "--options-file"}) || name.starts_with('@')) {
      throw Error("{} may hold targets", word);
    } else {
      call.other_arguments.push_back(word);
      if (passes_value_on(word)) {
        call.other_arguments.push_back(arguments.at(++i));
      }
    }
  }
  add_shorthand(call.targets, arch, codes);
  return call;
}

}  // namespace

std::string nvcc_name(const GpuCode& code) {
  return (code.kind == GpuCodeKind::cubin ? "sm_" : "compute_") + replace_all(code.arch.text(), ".", "");
}

std::set<GpuArch> sources_of(const NvccTargets& targets) {
  std::set<GpuArch> sources;
  for (const NvccTarget& target : targets) {
    sources.insert(target.source);
  }
  return sources;
}

std::optional<NvccCall> NvccCall::parse(const std::vector<std::string>& arguments) {
  try {
    return read_call(arguments);
  } catch (const std::exception&) {
    // nvcc will either understand it, or say what is wrong.
    return std::nullopt;
  }
}

std::vector<std::string> NvccCall::arguments() const {
  std::vector<std::string> words = other_arguments;
  for (const NvccTarget& target : targets) {
    words.push_back(fmt::format("-gencode=arch={},code={}", nvcc_name({GpuCodeKind::ptx, target.source}),
                                nvcc_name(target.code)));
  }
  return words;
}

}  // namespace wheelhouse
