#include "wheel/name.hpp"

#include <algorithm>

#include "os/error.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// No file system takes more. It also bounds tags(), which grows with the cube of the length.
constexpr size_t kLongestName = 255;
constexpr std::string_view kNameSeparators = "-_.";

bool is_tag_field(const std::string& field) {
  return !field.empty() && !field.starts_with('.') && !field.ends_with('.') && !contains(field, "..") &&
         is_made_of(field, "_.");
}

bool python_accepts(const PythonVersion& python, const std::string& python_tag, const std::string& abi) {
  const std::string exact = fmt::format("cp{}{}", python.major(), python.minor());
  const auto is_no_newer = [&](std::string_view kind) {
    const std::string prefix = fmt::format("{}{}", kind, python.major());
    const auto needed =
        python_tag.starts_with(prefix) ? parse_unsigned(python_tag.substr(prefix.size())) : std::nullopt;
    return needed && needed <= python.minor();
  };
  if (abi == "none") {
    return python_tag == exact || python_tag == fmt::format("py{}", python.major()) || is_no_newer("py");
  }
  return abi == "abi3" ? is_no_newer("cp") : abi == exact && python_tag == exact;
}

}  // namespace

bool is_valid_package_name(std::string_view name) {
  return !name.empty() && is_alphanumeric(name.front()) && is_alphanumeric(name.back()) &&
         is_made_of(name, kNameSeparators);
}

std::string normalize_package_name(std::string_view name) {
  std::string normal;
  for (const char c : to_lower(name)) {
    if (!contains(kNameSeparators, {&c, 1})) {
      normal += c;
    } else if (!normal.ends_with('-')) {
      normal += '-';
    }
  }
  return normal;
}

std::string requirement_name(std::string_view requirement) {
  const std::vector<std::string> words = split_words(requirement, " <>=!~;[(@");
  return words.empty() ? "" : normalize_package_name(words.front());
}

WheelName WheelName::parse(std::string_view file_name) {
  const auto refusal = [&](std::string_view cause) {
    return Error("{} is not a wheel's file name: {}", file_name, cause);
  };
  if (file_name.size() > kLongestName) {
    throw Error("{:.60}... is not a wheel's file name: it is longer than {} bytes", file_name, kLongestName);
  }
  if (!file_name.ends_with(".whl")) {
    throw refusal("it does not end in .whl");
  }
  std::vector<std::string> fields = split(file_name.substr(0, file_name.size() - 4), '-');
  if (fields.size() != 5 && fields.size() != 6) {
    throw refusal("the form is name-version[-build]-python-abi-platform.whl");
  }
  if (!is_valid_package_name(fields[0])) {
    throw refusal(fmt::format("'{}' is not a package name", fields[0]));
  }
  auto version = trim(fields[1]) == fields[1] ? Version::parse(fields[1]) : std::nullopt;
  if (!version) {
    throw refusal(fmt::format("'{}' is not a PEP 440 version", fields[1]));
  }
  if (!std::all_of(fields.begin() + 2, fields.end(), is_tag_field)) {
    throw refusal("a tag is empty, or has characters other than letters, digits, '_' and '.'");
  }
  if (fields.size() == 5) {
    fields.emplace(fields.begin() + 2);
  } else if (!is_digit(fields[2].front())) {
    throw refusal(fmt::format("the build tag '{}' does not start with a digit", fields[2]));
  } else if (!parse_unsigned(fields[2].substr(0, fields[2].find_first_not_of("0123456789")))) {
    throw refusal(fmt::format("the build tag '{}' has a number of over 64 bits", fields[2]));
  }
  return {std::move(fields[0]), std::move(fields[1]), std::move(*version), std::move(fields[2]),
          std::move(fields[3]), std::move(fields[4]), std::move(fields[5])};
}

std::optional<WheelName> WheelName::try_parse(std::string_view file_name) {
  try {
    return file_name.ends_with(".whl") ? std::optional(parse(file_name)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string WheelName::text() const {
  return fmt::format("{}-{}{}{}-{}-{}-{}.whl", distribution, version_text, build.empty() ? "" : "-", build,
                     python, abi, platform);
}

std::vector<std::string> WheelName::tags() const {
  std::vector<std::string> tags;
  for (const std::string& python_tag : split(python, '.')) {
    for (const std::string& abi_tag : split(abi, '.')) {
      for (const std::string& platform_tag : split(platform, '.')) {
        tags.push_back(to_lower(fmt::format("{}-{}-{}", python_tag, abi_tag, platform_tag)));
      }
    }
  }
  std::ranges::sort(tags);
  return tags;
}

std::optional<std::pair<uint64_t, std::string>> WheelName::build_rank() const {
  if (build.empty()) {
    return std::nullopt;
  }
  const size_t digits = std::min(build.find_first_not_of("0123456789"), build.size());
  return {{parse_unsigned(build.substr(0, digits)).value(), build.substr(digits)}};
}

bool WheelName::fits_arch(const CpuArch& arch) const {
  return std::ranges::any_of(split(platform, '.'), [&](const std::string& tag) {
    return tag == "any" || ((tag.starts_with("linux_") || tag.starts_with("manylinux")) &&
                            tag.ends_with(fmt::format("_{}", arch)));
  });
}

bool WheelName::fits_python(const PythonVersion& series) const {
  for (const std::string& python_tag : split(python, '.')) {
    for (const std::string& abi_tag : split(abi, '.')) {
      if (python_accepts(series, python_tag, abi_tag)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace wheelhouse
