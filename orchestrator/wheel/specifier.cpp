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

std::optional<std::string> fault_in_clause(std::string_view clause) {
  const std::string_view comparison = clause.substr(0, clause.find_first_not_of("<>=!~"));
  const std::string_view text = trim(clause.substr(comparison.size()));
  if (clause.starts_with("===") && split_words(text).size() <= 1) {
    return std::nullopt;
  }
  const bool is_prefix = text.ends_with(".*");
  const std::string_view bound = text.substr(0, text.size() - (is_prefix ? 2 : 0));
  const auto version = trim(bound) == bound ? Version::parse(bound) : std::nullopt;
  if (!version || !is_one_of(comparison, {"==", "!=", "~=", "<", "<=", ">", ">="})) {
    return fmt::format("'{}' is not a version specifier such as ==1.2 or >=1.0", clause);
  }
  if ((is_prefix || contains(bound, "+")) && !is_one_of(comparison, {"==", "!="})) {
    return fmt::format("{} goes only with == and !=", is_prefix ? "'.*'" : "a local label");
  }
  if (is_prefix && version->text().find_first_not_of("0123456789.!") != std::string::npos) {
    return "'.*' can follow only numbers";
  }
  if (comparison == "~=" && version->release().size() < 2) {
    return "~= needs a version with two numbers or more";
  }
  return std::nullopt;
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

bool admits_python(const std::string& requires_python, const PythonVersion& python) {
  // Rows name no micro version, and get a recent one: ">=3.10.4" admits 3.10, and so does "<=3.10".
  return requires_python_admits(requires_python, Version::parse(python.text()).value()) ||
         requires_python_admits(requires_python, Version::parse(python.text() + ".99").value()) ||
         contains(requires_python, fmt::format("=={}.", python));
}

std::optional<std::string> fault_in_specifiers(std::string_view specifiers) {
  std::vector<std::string> clauses = split(specifiers, ',');
  // A comma may end the list.
  if (!clauses.empty() && trim(clauses.back()).empty()) {
    clauses.pop_back();
  }
  for (const std::string& clause : clauses) {
    if (auto fault = fault_in_clause(trim(clause))) {
      return fault;
    }
  }
  return std::nullopt;
}

bool is_newer(std::string_view version, std::string_view than) {
  const auto first = Version::parse(version);
  const auto second = Version::parse(than);
  return first && second && *first > *second;
}

}  // namespace wheelhouse
