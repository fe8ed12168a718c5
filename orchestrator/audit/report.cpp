#include "audit/report.hpp"

#include <nlohmann/json.hpp>

#include "os/error.hpp"
#include "os/text.hpp"
#include "wheel/fatbin.hpp"

namespace wheelhouse {

nlohmann::ordered_json problem_json(const Problem& problem) {
  return {{"code", problem.code}, {"severity", word_for(problem.severity)}, {"message", problem.message}};
}

std::string page_of_code(std::string_view code) {
  // A heading's anchor has no plus signs.
  return "docs/reference/codes.md#" + replace_all(code, "+", "");
}

std::string message_with_page(const Problem& problem) {
  return fmt::format("{}\n    {}", problem.message, manual_pointer(problem.code, page_of_code(problem.code)));
}

std::string describe_host_needs(const HostNeeds& needs) {
  std::vector<std::string> parts = needs.libraries;
  if (!needs.glibcxx.empty()) {
    parts.push_back("libstdc++ with GLIBCXX_" + needs.glibcxx);
  }
  if (needs.x86_level > 0) {
    parts.push_back(fmt::format("an x86-64-v{} CPU", needs.x86_level));
  }
  if (needs.max_page_size > 0) {
    parts.push_back(fmt::format("pages of at most {} KiB", needs.max_page_size >> 10));
  }
  if (needs.executable_stack) {
    parts.push_back(fmt::format("a glibc before {}", kGlibcWithoutExecutableStack));
  }
  if (const std::string cuda = cuda_for_ptx(needs.ptx_version); !cuda.empty()) {
    parts.push_back(fmt::format("a driver for CUDA {} to use its PTX", cuda));
  }
  if (!needs.optional_libraries.empty()) {
    parts.push_back(fmt::format("{} for some of its parts", join(needs.optional_libraries, " or ")));
  }
  return join(parts, ", ");
}

void add_host_needs(nlohmann::ordered_json& object, const HostNeeds& needs) {
  const auto add = [&]<typename Value>(const char* key, const Value& value) {
    if (value != Value()) {
      object["host"][key] = value;
    }
  };
  add("libraries", needs.libraries);
  add("optional_libraries", needs.optional_libraries);
  add("glibcxx", needs.glibcxx);
  add("cxxabi", needs.cxxabi);
  add("ptx_version", needs.ptx_version);
  add("x86_level", needs.x86_level);
  add("max_page_size", needs.max_page_size);
  add("executable_stack", needs.executable_stack);
}

HostNeeds host_needs_in(const nlohmann::ordered_json& object) try {
  if (!object.contains("host")) {
    return {};
  }
  const nlohmann::ordered_json& json = object["host"];
  return {.libraries = json.value("libraries", std::vector<std::string>()),
          .optional_libraries = json.value("optional_libraries", std::vector<std::string>()),
          .glibcxx = json.value("glibcxx", ""),
          .cxxabi = json.value("cxxabi", ""),
          .ptx_version = json.value("ptx_version", ""),
          .x86_level = json.value("x86_level", 0),
          .max_page_size = json.value("max_page_size", uint64_t{0}),
          .executable_stack = json.value("executable_stack", false)};
} catch (const nlohmann::ordered_json::type_error&) {
  throw Error("'host' has a value of the wrong type");
}

}  // namespace wheelhouse
