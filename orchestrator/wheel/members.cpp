#include "wheel/members.hpp"

#include "os/text.hpp"

namespace wheelhouse {

std::string installed_path(std::string_view member) {
  std::vector<std::string> parts = split_words(member, "/");
  std::erase(parts, ".");
  if (parts.size() > 2 && parts[0].ends_with(".data") && is_one_of(parts[1], {"purelib", "platlib"})) {
    parts.erase(parts.begin(), parts.begin() + 2);
  }
  return join(parts, "/");
}

bool is_stray_name(std::string_view name) {
  return is_one_of(name, {"test", "tests", "testing", "doc", "docs", "example", "examples", "benchmark",
                          "benchmarks", "scripts", "tools", "setup", "conftest"});
}

bool has_extension_suffix(std::string_view member) {
  const std::string_view ending = split_once(member.substr(member.rfind('/') + 1), ".").second;
  return ending == "abi3.so" || (ending.starts_with("cpython-") && ending.ends_with(".so"));
}

}  // namespace wheelhouse
