#include "config/values.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "config/encoding.hpp"
#include "config/problems.hpp"
#include "os/text.hpp"
#include "wheel/name.hpp"

namespace wheelhouse::values {
namespace {

constexpr uint64_t kLargestCount = 1'000'000;
constexpr double kSecondsInADay = 86'400;

/// How many numbers `text` has, if it is numbers with dots between them; else 0.
size_t dotted_numbers(std::string_view text) {
  const auto parts = split(text, '.');
  const auto is_number = [](const std::string& part) { return parse_unsigned(part).has_value(); };
  return std::ranges::all_of(parts, is_number) ? parts.size() : 0;
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text.front()) && is_made_of(text, "_");
}

}  // namespace

std::string line(const std::string& text) {
  if (text.empty()) {
    throw Error("the value is empty; fill it in");
  }
  if (std::ranges::any_of(text, is_control)) {
    throw Error("the value holds a line break or another control character; remove it");
  }
  return text;
}

bool boolean(const std::string& text) {
  const std::string word = to_lower(text);
  if (is_one_of(word, {"true", "yes", "y", "on", "1"})) {
    return true;
  }
  if (is_one_of(word, {"false", "no", "n", "off", "0"})) {
    return false;
  }
  throw Error("'{}' is neither true nor false", text);
}

int count(const std::string& text) {
  const auto number = parse_unsigned(text);
  if (!number || *number == 0 || *number > kLargestCount) {
    throw Error("'{}' is not a whole number from 1 to {}", text, kLargestCount);
  }
  return static_cast<int>(*number);
}

std::optional<int> count_or_auto(const std::string& text) {
  if (to_lower(text) == "auto") {
    return std::nullopt;
  }
  if (!parse_unsigned(text)) {
    throw Error("'{}' is neither a whole number nor auto", text);
  }
  return count(text);
}

std::chrono::milliseconds duration(const std::string& text) {
  static const std::map<std::string_view, double> units = {
      {"", 1}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", kSecondsInADay}};
  double number = 0;
  const char* const end = text.data() + text.size();
  const auto unit = units.find({std::from_chars(text.data(), end, number).ptr, end});
  const double seconds = unit == units.end() ? 0 : number * unit->second;
  if (std::isnan(seconds) || seconds < 0.001 || seconds > 365 * kSecondsInADay) {
    throw Error("'{}' is not a time limit; write a number above 0 and one of s, m, h or d, such as 90m",
                text);
  }
  return std::chrono::milliseconds(std::llround(seconds * 1000));
}

TagScheme tag_scheme(const std::string& text) {
  if (!is_one_of(text, {"python", "stack"})) {
    throw Error("'{}' is not a tag scheme; {}", text, advice_for(text, {"python", "stack"}));
  }
  return text == "stack" ? TagScheme::stack : TagScheme::python;
}

CpuArch arch(const std::string& text) {
  const std::vector<std::string> known = {"x86_64", "aarch64", "ppc64le", "riscv64", "s390x"};
  if (std::ranges::find(known, text) != known.end()) {
    return CpuArch(text);
  }
  std::string meant = to_lower(text);
  if (is_one_of(meant, {"amd64", "x64", "x86"})) {
    meant = "x86_64";
  } else if (is_one_of(meant, {"arm64", "arm", "sbsa"})) {
    meant = "aarch64";
  }
  throw Error("'{}' is not an arch as `uname -m` spells it on Linux; {}", text, advice_for(meant, known));
}

PythonVersion python_version(const std::string& text) {
  if (text == "3.1") {
    throw Error("'3.1' is what remains of 3.10 once a tool has read it as a number; write \"3.10\"");
  }
  if (dotted_numbers(text) != 2) {
    throw Error("'{}' is not a Python version; write major.minor, such as 3.12", text);
  }
  return PythonVersion::parse(text);
}

std::string cuda_version(const std::string& text) {
  if (const size_t numbers = dotted_numbers(text); numbers != 2 && numbers != 3) {
    throw Error("'{}' is not a CUDA version; write one such as 13.0.2", text);
  }
  return text;
}

std::string torch_version(const std::string& text) {
  if (!Version::parse(text) || dotted_numbers(major_minor(text)) != 2) {
    throw Error("'{}' is not a torch version; write one such as 2.11.0", text);
  }
  return text;
}

std::string version_or_empty(const std::string& text) {
  if (!text.empty() && !Version::parse(text)) {
    throw Error("'{}' is not a package version; write one such as 1.2.0", text);
  }
  return text;
}

std::string glibc_version(const std::string& text) {
  if (dotted_numbers(text) != 2) {
    throw Error("'{}' is not a glibc version; write one such as 2.28", text);
  }
  return text;
}

std::string manylinux(const std::string& text) {
  if (is_one_of(to_lower(text), {"false", "no", "off"})) {
    return "";
  }
  std::string glibc = replace_all(text, "_", ".");
  if (!is_one_of(glibc, {"2.17", "2.28", "2.34"})) {
    throw Error(R"('{}' is not a glibc to build against; write "2_17", "2_28" or "2_34" in quotes, or false)",
                text);
  }
  return glibc;
}

std::string package_name(const std::string& text) {
  if (!is_valid_package_name(text)) {
    throw Error("'{}' is not a package name; use letters and digits, with - _ or . between them", text);
  }
  return text;
}

std::string module_name(const std::string& text) {
  if (!std::ranges::all_of(split(text, '.'), is_identifier)) {
    throw Error("'{}' is not a module name; write it as after `import`, such as package.ops", text);
  }
  return text;
}

std::string runner_label(const std::string& text) {
  if (contains(text, ",")) {
    throw Error("'{}' is several labels; write them as a list: [{}]", text, text);
  }
  return line(text);
}

std::string inner_path(const std::string& text) {
  if (contains(text, "\\")) {
    throw Error("'{}' has a backslash; separate folders with /", text);
  }
  const fs::path path = fs::path(line(text)).lexically_normal();
  if (path.is_absolute() || *path.begin() == ".." || text.starts_with("~/")) {
    throw Error("'{}' leaves the repository; write a path inside it, relative to this file", text);
  }
  return text;
}

std::string builder_name(const std::string& text) {
  const auto parts = split(line(text), '/');
  if (parts.front().empty() || std::ranges::find(parts, "..") != parts.end()) {
    throw Error("'{}' leaves the repository's build_scripts/; name a script in there, without .sh", text);
  }
  if (!is_made_of(text, "_-./+")) {
    throw Error("'{}' is not a script's name; use letters, digits and - _ .", text);
  }
  return text;
}

std::string remote(const std::string& text) {
  if (text.starts_with('-')) {
    throw Error("'{}' is not a git remote; write it as for `git clone`", text);
  }
  return line(text);
}

std::string torch_index(const std::string& text) {
  if (!contains(line(text), "://")) {
    throw Error("'{}' is not a URL; start it with https:// or file://", text);
  }
  if (replace_all(text, "{cuda}", "").find_first_of("{}") != std::string::npos) {
    throw Error("only {{cuda}} may stand in braces here");
  }
  return text;
}

std::string site_url(const std::string& text) {
  const auto [scheme, rest] = split_once(text, "://");
  if (!is_one_of(scheme, {"https", "http", "file"}) || rest.empty()) {
    throw Error("this is not a site's address; start it with https://, http:// or file://");
  }
  if (!is_made_of(rest, "%+-./:[]_~")) {
    throw Error(
        "the address goes into public commands; leave out any password, query or fragment, and "
        "percent-encode other characters");
  }
  return text.ends_with('/') ? text : text + "/";
}

EnvironmentEntry environment_entry(const std::string& name, const std::string& value, bool plain) {
  using nlohmann::json;
  if (!is_identifier(name)) {
    throw Error("this is not a variable's name; use letters, digits and _");
  }
  // A value stays a number or a boolean only if that gives the typed text back: 3.10 and TRUE do not.
  const json typed = json::parse(value, nullptr, false);
  if (plain && (typed.is_number() || typed.is_boolean()) && typed.dump() == value) {
    return {name, value, value};
  }
  return {name, value, json(value).dump(-1, ' ', true, json::error_handler_t::replace)};
}

}  // namespace wheelhouse::values
