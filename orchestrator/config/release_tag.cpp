#include "config/config.hpp"

#include "os/text.hpp"

namespace wheelhouse {
namespace {

std::string sanitize_ref(std::string_view ref) {
  std::string text;
  bool in_foreign_run = false;
  for (const char c : ref) {
    const bool foreign = !is_alphanumeric(c) && c != '.' && c != '_' && c != '-';
    if (!foreign || !in_foreign_run) {
      text += foreign ? '-' : c;
    }
    in_foreign_run = foreign;
  }
  const size_t first = text.find_first_not_of("-.");
  return first == std::string::npos ? "unknown" : text.substr(first, text.find_last_not_of("-.") - first + 1);
}

}  // namespace

std::string release_tag(TagScheme scheme, const Component& component, const Target& target) {
  const std::string stem = fmt::format("{}-{}", component.name, sanitize_ref(component.ref));
  if (scheme == TagScheme::stack) {
    return fmt::format("{}-py{}-torch{}-{}", stem, target.python, target.torch, cuda_label(target.cuda));
  }
  return target.python.text() == "3.12" ? stem : fmt::format("{}-py{}", stem, target.python);
}

}  // namespace wheelhouse
