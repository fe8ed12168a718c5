// Prints what the parsers make of each line, for packaging_test.py. A refused line gives "-".

#include <iostream>

#include "os/error.hpp"
#include "os/text.hpp"
#include "wheel/name.hpp"
#include "wheel/requirement.hpp"

namespace wheelhouse {
namespace {

std::string describe_requirement(std::string_view text) try {
  const Requirement requirement = Requirement::parse(text);
  const MarkerValues values = {{"python_version", "3.11"}, {"sys_platform", "linux"}, {"extra", ""}};
  return fmt::format("{} {}", requirement.name, requirement.certainly_applies(values));
} catch (const Error&) {
  return "-";
}

/// A requirement after a colon, two versions with a tab between them, or a wheel's file name.
std::string describe(std::string_view line) {
  if (line.starts_with(':')) {
    return describe_requirement(line.substr(1));
  }
  if (contains(line, "\t")) {
    const auto left = Version::parse(split_once(line, "\t").first);
    const auto right = Version::parse(split_once(line, "\t").second);
    if (!left || !right) {
      return "-";
    }
    const char* if_unequal = *left < *right ? " < " : " > ";
    return left->text() + (*left == *right ? " = " : if_unequal) + right->text();
  }
  const auto name = WheelName::try_parse(line);
  if (!name) {
    return "-";
  }
  const auto rank = name->build_rank();
  return join({name->package(), name->version.text(),
               rank ? std::to_string(rank->first) + ":" + rank->second : "", join(name->tags(), ",")},
              " ");
}

}  // namespace
}  // namespace wheelhouse

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << wheelhouse::describe(line) << '\n';
  }
}
