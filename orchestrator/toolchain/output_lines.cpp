#include "toolchain/output_lines.hpp"

#include "os/text.hpp"

namespace wheelhouse {
namespace {

constexpr size_t kLongestLine = 600;

}  // namespace

std::vector<std::string> OutputLines::add(std::string_view output) {
  std::vector<std::string> lines;
  for (const char c : output) {
    if (c == '\n' || c == '\r') {
      if (!trim(line_).empty()) {
        lines.push_back(line_);
      }
      line_.clear();
      in_escape_ = false;
    } else if (c == '\x1b' || in_escape_) {
      in_escape_ = !is_letter(c);
    } else if (line_.size() < kLongestLine) {
      line_ += c;
    }
  }
  return lines;
}

}  // namespace wheelhouse
