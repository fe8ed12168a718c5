#include "launcher/history.hpp"

#include <algorithm>
#include <set>

#include "os/atomic_file.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// About what a large file of attention kernels takes per architecture, and what C++ with torch's headers
/// takes.
constexpr uint64_t kUnknownCuda = 3ULL << 30;
constexpr uint64_t kUnknownHost = 2ULL << 30;

std::vector<CompileCost> costs_in(const fs::path& file) {
  return CompileCost::parse_lines(read_file_if_present(file).value_or(""));
}

}  // namespace

std::string CompileCost::line() const {
  return fmt::format("{}\t{}\t{}\t{}\t{}\n", name, is_cuda ? "cuda" : "host", milliseconds, peak, threads);
}

std::vector<CompileCost> CompileCost::parse_lines(std::string_view text) {
  std::vector<CompileCost> costs;
  for (const std::string& line : split(text, '\n')) {
    const auto fields = split(line, '\t');
    const auto number = [&](size_t index) { return parse_unsigned(fields[index]).value_or(0); };
    if (fields.size() == 5 && static_cast<int>(number(4)) > 0) {
      costs.push_back({fields[0], fields[1] == "cuda", number(2), number(3), static_cast<int>(number(4))});
    }
  }
  return costs;
}

fs::path CompileHistory::file_of(const std::string& name) const {
  return folder_ / (sha256_of(name).substr(0, 24) + ".cost");
}

void CompileHistory::record(const CompileCost& cost) const {
  write_file_atomically(file_of(cost.name), cost.line());
}

std::optional<CompileCost> CompileHistory::find(const std::string& name) const {
  const auto costs = costs_in(file_of(name));
  return costs.empty() ? std::nullopt : std::optional(costs.front());
}

std::vector<CompileCost> CompileHistory::all() const {
  std::vector<CompileCost> costs;
  for (const fs::path& file : fs::exists(folder_) ? list_folder(folder_) : std::vector<fs::path>()) {
    if (file.extension() == ".cost") {
      std::ranges::move(costs_in(file), std::back_inserter(costs));
    }
  }
  return costs;
}

uint64_t CompileHistory::expected_memory(const std::string& name, bool is_cuda, int threads) const {
  if (const auto own = find(name)) {
    return own->peak / own->threads * threads;
  }
  std::vector<uint64_t> peaks;
  for (const CompileCost& cost : all()) {
    if (cost.is_cuda == is_cuda) {
      peaks.push_back(cost.peak / cost.threads);
    }
  }
  const uint64_t guess = is_cuda ? kUnknownCuda : kUnknownHost;
  return (peaks.empty() ? guess : std::ranges::max(peaks)) * threads;
}

std::vector<CompileCost> CompileHistory::last_whole_build() const {
  return costs_in(folder_ / "whole-build");
}

void CompileHistory::record_whole_build(const std::vector<std::string>& names) const {
  std::string text;
  for (const std::string& name : std::set(names.begin(), names.end())) {
    if (const auto cost = find(name)) {
      text += cost->line();
    }
  }
  if (!text.empty()) {
    write_file_atomically(folder_ / "whole-build", text);
  }
}

}  // namespace wheelhouse
