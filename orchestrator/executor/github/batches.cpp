#include "executor/github/batches.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "os/atomic_file.hpp"
#include "os/files.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using OrderedJson = nlohmann::ordered_json;

/// A job's outputs may take 1 MB, counted in UTF-16.
constexpr size_t kMostCharacters = 450'000;
constexpr size_t kRoomToFollow = 16;
constexpr size_t kLongestHash = 64;

std::string ascii_line(const OrderedJson& value) { return value.dump(-1, ' ', true); }

std::vector<size_t> one_to(size_t count) {
  std::vector<size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 1);
  return numbers;
}

OrderedJson job_of(const ResolvedRow& resolved, size_t shards) {
  const Row& row = resolved.row;
  return {{"id", row.id()},
          {"component", row.component.name},
          {"arch", row.target.arch.text()},
          {"python", row.target.python.text()},
          {"cuda", row.target.cuda},
          {"torch", row.target.torch},
          {"revision", resolved.source.revision},
          {"fingerprint", resolved.fingerprint.text()},
          {"objects", objects_name(row)},
          {"shard_count", shards},
          {"shards", one_to(shards)},
          {"runs_on", row.settings.runs_on},
          {"timeout_minutes", row.settings.job_timeout_minutes}};
}

}  // namespace

size_t rows_per_batch(const std::vector<Row>& rows) {
  size_t longest = 1;
  for (const Row& row : rows) {
    const OrderedJson job = job_of({.row = row}, std::max(1, row.settings.shards));
    longest = std::max(longest, ascii_line(job).size() + 2 * kLongestHash + row.id().size() + kRoomToFollow);
  }
  return std::clamp<size_t>(kMostCharacters / longest, 1, kMostMatrixJobs);
}

Batches::Batches(const std::vector<Step>& steps) {
  std::vector<std::vector<std::string>> groups;
  const JobGraph graph(steps, {.goal = JobKind::build, .has_many_machines = true});
  const std::vector<Job>& jobs = graph.jobs();
  // A batch can wait only for its own jobs.
  size_t first_of_batch = 0;
  size_t characters = 0;
  for (size_t index = 0; index < jobs.size(); ++index) {
    // A job takes the rows that it requires from the store, where their own workflow has put them.
    const Step& step = steps[jobs[index].step];
    if (jobs[index].kind != JobKind::build || !step.resolved.is_chosen) {
      continue;
    }
    const auto is_shard = [&](size_t other) { return jobs[other].kind == JobKind::shard; };
    OrderedJson job =
        job_of(step.resolved, std::max<size_t>(1, std::ranges::count_if(jobs[index].follows, is_shard)));
    const size_t size = ascii_line(job).size() + step.row().id().size() + kRoomToFollow;
    if (groups.empty() || groups.back().size() == kMostMatrixJobs || characters + size > kMostCharacters) {
      groups.emplace_back();
      first_of_batch = index;
      characters = 0;
    }
    for (const size_t earlier : jobs[index].follows) {
      if (!is_shard(earlier) && earlier >= first_of_batch) {
        job["follows"] = steps[jobs[earlier].step].row().id();
      }
    }
    characters += size;
    groups.back().push_back(ascii_line(job));
  }
  for (const auto& group : groups) {
    batches_.push_back(fmt::format("[{}]", join(group, ",")));
  }
}

Batches Batches::read(const fs::path& file) {
  const OrderedJson plan = OrderedJson::parse(read_file(file), nullptr, false);
  if (!plan.contains("batches") || !plan["batches"].is_array()) {
    throw Error("{} is not a file that `wheelhouse ci-plan` wrote", display_path(file));
  }
  Batches batches;
  for (const OrderedJson& batch : plan["batches"]) {
    batches.batches_.push_back(ascii_line(batch));
  }
  return batches;
}

void Batches::write(const fs::path& file) const {
  write_file_atomically(file, fmt::format("{{\"batches\": [\n{}\n]}}\n", join(batches_, ",\n")));
}

std::string Batches::numbers() const { return ascii_line(one_to(size())); }

std::string Batches::rows(size_t number, Wave wave) const {
  OrderedJson rows = OrderedJson::array();
  std::ranges::copy_if(
      OrderedJson::parse(batches_.at(number - 1)), std::back_inserter(rows),
      [&](const OrderedJson& row) { return row.contains("follows") == (wave == Wave::followers); });
  return rows.empty() ? "" : ascii_line(rows);
}

}  // namespace wheelhouse
