#include "config/problems.hpp"

#include <utf8cpp/utf8.h>

#include <algorithm>

#include "config/encoding.hpp"
#include "os/files.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

constexpr size_t kMostProblemsShown = 100;
constexpr size_t kMostChoicesShown = 30;
constexpr size_t kCharactersAroundCaret = 80;
constexpr size_t kLongestMessage = 600;

/// With nothing in it that could disturb a terminal.
std::u32string printable_characters(std::string_view text) {
  std::string valid = replace_all(utf8::replace_invalid(text, '?'), "\t", " ");
  std::ranges::replace_if(valid, is_control, '?');
  return utf8::utf8to32(std::string_view(valid));
}

/// The characters from `first` to `last`, with dots for any that are left out.
std::string excerpt(std::u32string_view characters, size_t first, size_t last) {
  return fmt::format("{}{}{}", first > 0 ? "..." : "", utf8::utf32to8(characters.substr(first, last - first)),
                     last < characters.size() ? "..." : "");
}

std::string describe_one(const std::string& file, std::string_view line, Position position,
                         std::string_view message) {
  const size_t column = printable_characters(line.substr(0, position.byte)).size();
  std::string heading = fmt::format("{}:{}:{}: {}", file, position.line + 1, column + 1,
                                    excerpt(printable_characters(message), 0, kLongestMessage));
  if (trim(line).empty()) {
    return heading;
  }
  const size_t first = column - std::min(column, kCharactersAroundCaret);
  const auto characters = printable_characters(line.substr(0, position.byte + 5 * kCharactersAroundCaret));
  return fmt::format("{}\n{:5} | {}\n      | {}^", heading, position.line + 1,
                     excerpt(characters, first, column + kCharactersAroundCaret),
                     std::string(column - first + (first > 0 ? 3 : 0), ' '));
}

}  // namespace

bool Problems::is_full() const { return found_.size() >= kMostProblemsShown; }

std::vector<std::string> Problems::describe(const fs::path& file, std::string_view text) const {
  const std::vector<std::string> lines = split(text, '\n');
  const std::string name = display_path(file);
  std::vector<std::string> descriptions;
  for (const auto& [position, message] : found_) {
    if (descriptions.size() == kMostProblemsShown) {
      descriptions.push_back(fmt::format("... and {} more", found_.size() - kMostProblemsShown));
      break;
    }
    const std::string_view line = position.line < lines.size() ? lines[position.line] : std::string_view();
    descriptions.push_back(describe_one(name, line, position, message));
  }
  return descriptions;
}

void Problems::throw_if_any(const fs::path& file, std::string_view text) const {
  if (found_.size() == 1) {
    throw Error("{}", describe(file, text).front());
  }
  if (!empty()) {
    throw Error("{} has {} problems\n{}", display_path(file), found_.size(),
                join(describe(file, text), "\n"));
  }
}

std::string advice_for(std::string_view word, const std::vector<std::string>& choices) {
  if (const auto match = closest_match(word, choices)) {
    return fmt::format("did you mean '{}'?", *match);
  }
  if (choices.empty()) {
    return "there are none to choose from";
  }
  std::vector<std::string> shown = choices;
  if (shown.size() > kMostChoicesShown) {
    shown.resize(kMostChoicesShown);
    shown.emplace_back("...");
  }
  return "choose from " + join(shown, ", ");
}

}  // namespace wheelhouse
