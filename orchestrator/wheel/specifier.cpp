#include "wheel/specifier.hpp"

#include <algorithm>

#include "os/error.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

bool starts_alike(const Version& version, const Version& prefix, size_t length) {
  std::vector<uint64_t> numbers = version.release();
  numbers.resize(length);
  return std::equal(numbers.begin(), numbers.end(), prefix.release().begin());
}

bool meets(const Version& full_version, std::string_view clause) {
  const std::string_view comparison = clause.substr(0, clause.find_first_not_of("<>=!~"));
  const std::string_view text = trim(clause.substr(comparison.size()));
  const bool is_prefix = text.ends_with(".*");
  if (const auto bound = Version::parse(text.substr(0, text.size() - (is_prefix ? 2 : 0)))) {
    const Version version =
        contains(text, "+") ? full_version : *Version::parse(split(full_version.text(), '+')[0]);
    const size_t length = bound->release().size();
    if (comparison == "==" || comparison == "===" || comparison == "!=") {
      return (is_prefix ? starts_alike(version, *bound, length) : version == *bound) == (comparison != "!=");
    }
    if (comparison == "~=") {
      return version >= *bound && starts_alike(version, *bound, length - 1);
    }
    if (comparison == ">=" || comparison == "<=") {
      return comparison == ">=" ? version >= *bound : version <= *bound;
    }
    if (comparison == "<") {
      return version < *bound && !version.is_pre_release_of(*bound);
    }
    if (comparison == ">") {
      return version > *bound && !version.is_post_release_of(*bound);
    }
  }
  throw Error("'{}' is not a version specifier such as ==1.2 or >=1.0", clause);
}

}  // namespace

bool satisfies(const Version& version, std::string_view specifiers) {
  return std::ranges::count_if(split_words(specifiers, ","),
                               [&](const std::string& clause) { return !meets(version, trim(clause)); }) == 0;
}

bool requires_python_admits(std::string_view requires_python, const Version& python) try {
  return satisfies(python, requires_python);
} catch (const Error&) {
  return true;
}

bool is_newer(std::string_view version, std::string_view than) {
  const auto first = Version::parse(version);
  const auto second = Version::parse(than);
  return first && second && *first > *second;
}

}  // namespace wheelhouse
