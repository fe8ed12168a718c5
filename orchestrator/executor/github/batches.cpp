#include "executor/github/batches.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "os/atomic_file.hpp"
#include "os/files.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Json = nlohmann::ordered_json;

/// A job's outputs may take 1 MB, counted in UTF-16.
constexpr size_t kMostCharacters = 450'000;
constexpr size_t kRoomToFollow = 16;

std::string ascii_line(const Json& value) { return value.dump(-1, ' ', true); }

std::vector<size_t> one_to(size_t count) {
  std::vector<size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 1);
  return numbers;
}

/// Rows with the same name here differ only in Python, and can use each other's objects.
std::string objects_name(const Row& row) {
  return replace_all(row.id(), "-py" + major_minor(row.target.python) + "-", "-");
}

Json job_of(const ResolvedRow& resolved) {
  const Row& row = resolved.row;
  return {{"id", row.id()},
          {"component", row.component.name},
          {"arch", row.target.arch},
          {"python", row.target.python},
          {"cuda", row.target.cuda},
          {"torch", row.target.torch},
          {"revision", resolved.source.revision},
          {"fingerprint", resolved.fingerprint},
          {"objects", objects_name(row)},
          {"shard_count", row.settings.shards},
          {"shards", one_to(row.settings.shards)},
          {"runs_on", row.settings.runs_on},
          {"timeout_minutes", row.settings.job_timeout_minutes}};
}

}  // namespace

Batches::Batches(const std::vector<Step>& steps) {
  std::vector<std::vector<std::string>> groups;
  std::map<std::string, std::string> first_python;
  size_t characters = 0;
  for (const Step& step : steps) {
    if (step.action != Action::build) {
      continue;
    }
    const Row& row = step.resolved.row;
    Json job = job_of(step.resolved);
    const size_t size = ascii_line(job).size() + row.id().size() + kRoomToFollow;
    if (groups.empty() || groups.back().size() == kMostMatrixJobs || characters + size > kMostCharacters) {
      groups.emplace_back();
      first_python.clear();
      characters = 0;
    }
    // A row without CUDA has too little to reuse to be worth the wait.
    if (const auto [first, is_first] = first_python.emplace(objects_name(row), row.id());
        !is_first && row.component.requires_cuda) {
      job["follows"] = first->second;
    }
    characters += size;
    groups.back().push_back(ascii_line(job));
  }
  for (const auto& group : groups) {
    batches_.push_back(fmt::format("[{}]", join(group, ",")));
  }
}

Batches Batches::read(const fs::path& file) {
  const Json plan = Json::parse(read_file(file), nullptr, false);
  if (!plan.contains("batches") || !plan["batches"].is_array()) {
    throw Error("{} is not a file that `wheelhouse ci-plan` wrote", display_path(file));
  }
  Batches batches;
  for (const Json& batch : plan["batches"]) {
    batches.batches_.push_back(ascii_line(batch));
  }
  return batches;
}

void Batches::write(const fs::path& file) const {
  write_file_atomically(file, fmt::format("{{\"batches\": [\n{}\n]}}\n", join(batches_, ",\n")));
}

std::string Batches::numbers() const { return ascii_line(one_to(size())); }

std::string Batches::rows(size_t number, Wave wave) const {
  Json rows = Json::array();
  std::ranges::copy_if(Json::parse(batches_.at(number - 1)), std::back_inserter(rows),
                       [&](const Json& row) { return row.contains("follows") == (wave == Wave::followers); });
  return rows.empty() ? "" : ascii_line(rows);
}

}  // namespace wheelhouse
