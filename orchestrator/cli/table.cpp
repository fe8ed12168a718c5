#include "cli/output.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "os/console.hpp"

namespace wheelhouse {

std::vector<std::string> table_lines(const Table& table, std::string_view indent) {
  std::vector<size_t> widths;
  for (const auto& row : table) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::vector<std::string> lines;
  for (const auto& row : table) {
    std::string line(indent);
    for (size_t column = 0; column < row.size(); ++column) {
      line += fmt::format("{:{}}  ", row[column], widths[column]);
    }
    lines.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
  }
  return lines;
}

void print_table(const Table& table, std::string_view indent) {
  for (const std::string& line : table_lines(table, indent)) {
    print_result(line);
  }
}

}  // namespace wheelhouse
