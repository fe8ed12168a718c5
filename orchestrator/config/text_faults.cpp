#include "config/text_faults.hpp"

#include <algorithm>
#include <array>

#include "config/encoding.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

struct Fault {
  std::string_view text;
  std::string_view message;
};

constexpr std::string_view kFence = "this is a Markdown code fence, not YAML; delete the line";
constexpr std::string_view kConflict = "this is a merge conflict marker; finish the merge";
constexpr std::string_view kTab = "this line is indented with a tab; YAML allows only spaces";
constexpr std::string_view kDash = "this is a typographic dash; a list item starts with a plain -";
/// No value can reach the first column.
constexpr std::array kLineStarts = {
    Fault{"```", kFence},        Fault{"~~~", kFence}, Fault{"<<<<<<<", kConflict},
    Fault{">>>>>>>", kConflict}, Fault{"\t", kTab},
};

constexpr std::string_view kNoBreakSpace = "this is a no-break space; replace it with an ordinary space";
constexpr std::string_view kInvisible = "there is an invisible zero-width character here; delete it";
constexpr std::string_view kCurlyQuote = "this is a curly quote; YAML needs straight quotes";
constexpr std::array kLookalikes = {
    Fault{"\u00A0", kNoBreakSpace},
    Fault{"\u2007", kNoBreakSpace},
    Fault{"\u202F", kNoBreakSpace},
    Fault{"\u3000", "this is an ideographic space; replace it with an ordinary space"},
    Fault{"\u200B", kInvisible},
    Fault{"\u2060", kInvisible},
    Fault{"\uFEFF", kInvisible},
    Fault{"\u2018", kCurlyQuote},
    Fault{"\u201C", kCurlyQuote},
    Fault{"\u201E", kCurlyQuote},
    Fault{"\uFF1A", "this is a full-width colon; YAML needs a plain : and a space"},
};

bool is_idle(std::string_view line) { return trim(line).empty() || trim(line).starts_with('#'); }

}  // namespace

void find_line_faults(std::string_view text, Problems& problems) {
  const std::vector<std::string> lines = split(text, '\n');
  for (size_t number = 0; number < lines.size(); ++number) {
    const std::string& line = lines[number];
    if (const auto control = std::ranges::find_if(line, [](char c) { return is_control(c) && c != '\t'; });
        control != line.end()) {
      problems.add({number, static_cast<size_t>(control - line.begin())},
                   "there is a control character (0x{:02X}) here; delete it, if this is a text file",
                   static_cast<int>(*control));
      return;
    }
    for (const Fault& fault : kLineStarts) {
      if (line.starts_with(fault.text) && !is_idle(line)) {
        problems.add({number, 0}, "{}", fault.message);
      }
    }
  }
}

void find_bad_start(std::string_view code, Position start, Problems& problems) {
  const size_t indent = std::min(code.find_first_not_of(' '), code.size());
  if (const std::string_view rest = code.substr(indent);
      rest.starts_with('\t') || rest.starts_with("\u2013") || rest.starts_with("\u2014")) {
    problems.add({start.line, start.byte + indent}, "{}", rest.starts_with('\t') ? kTab : kDash);
  }
}

void find_lookalikes(std::string_view code, Position start, Problems& problems) {
  for (const Fault& fault : kLookalikes) {
    if (const size_t at = code.find(fault.text); at != std::string_view::npos) {
      problems.add({start.line, start.byte + at}, "{}", fault.message);
    }
  }
}

void explain_syntax_error(std::string_view text, size_t error_line, Problems& problems) {
  const std::vector<std::string> lines = split(text, '\n');
  for (size_t number = 0; number <= std::min(error_line, lines.size() - 1) && problems.empty(); ++number) {
    const std::string_view line = is_idle(lines[number]) ? std::string_view() : lines[number];
    const size_t quote = line.find_first_of("\"'");
    const std::string_view code = split_once(line.substr(0, quote), " #").first;
    if (code.size() == quote && !trim(code).empty() &&
        contains(":-[{,", trim(code).substr(trim(code).size() - 1)) &&
        line.find(line[quote], quote + 1) == std::string_view::npos) {
      problems.add({number, quote}, "this quote is not closed");
    } else if (number + 1 >= error_line) {
      find_bad_start(code, {number, 0}, problems);
      find_lookalikes(code, {number, 0}, problems);
    }
  }
}

std::string without_idle_tabs(std::string_view text) {
  std::vector<std::string> lines = split(text, '\n');
  for (std::string& line : lines) {
    if (is_idle(line)) {
      std::replace(line.begin(), std::ranges::find(line, '#'), '\t', ' ');
    }
  }
  return join(lines, "\n");
}

}  // namespace wheelhouse
