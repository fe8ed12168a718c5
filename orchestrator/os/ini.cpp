#include "os/ini.hpp"

#include "os/error.hpp"
#include "os/text.hpp"

namespace wheelhouse {

std::string ini_key(std::string_view name) { return replace_all(to_lower(trim(name)), "_", "-"); }

void read_ini(std::string_view text, std::map<std::string, IniSection>& sections) {
  // Windows' editors put this mark first.
  text.remove_prefix(text.starts_with("\ufeff") ? 3 : 0);
  std::string section;
  std::string* value = nullptr;
  size_t key_indent = 0;
  for (const std::string& line : split(text, '\n')) {
    const std::string_view content = trim(line);
    if (content.empty() || content.starts_with('#') || content.starts_with(';')) {
      continue;
    }
    const size_t indent = line.find_first_not_of(" \t");
    if (value != nullptr && indent > key_indent) {
      *value = std::string(trim(fmt::format("{} {}", *value, content)));
    } else if (content.starts_with('[')) {
      section = split_once(content.substr(1), "]").first;
      value = nullptr;
    } else if (const size_t separator = content.find_first_of("=:"); separator != std::string_view::npos) {
      value = &sections[section][ini_key(content.substr(0, separator))];
      *value = trim(content.substr(separator + 1));
      key_indent = indent;
    }
  }
}

}  // namespace wheelhouse
