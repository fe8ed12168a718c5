#include "executor/github/row_job.hpp"

#include <nlohmann/json.hpp>

#include "executor/github/event.hpp"
#include "executor/github/steps.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/text.hpp"
#include "plan/job_graph.hpp"

namespace wheelhouse {
namespace {

using Json = nlohmann::json;

// The path is part of what identifies an entry of the Actions cache, so it is the same on every runner.
constexpr const char* kObjects = ".wheelhouse/objects";
constexpr const char* kCachedObjects = ".wheelhouse/cached-objects";

fs::path temporary(const char* name) { return fs::path(job_variable("RUNNER_TEMP")) / name; }

/// The number in a name like shard2, or 0.
size_t number_after(std::string_view word, std::string_view name) {
  return name.starts_with(word) ? parse_unsigned(name.substr(word.size())).value_or(0) : 0;
}

// They are not merged as they are downloaded, as that mixes the bytes of files with one name. Each has a
// folder of its own, unless there is only one.
std::vector<fs::path> downloaded_artifacts(const fs::path& folder) {
  std::vector<fs::path> folders = fs::exists(folder) ? list_folder(folder) : std::vector<fs::path>();
  std::erase_if(folders, [](const fs::path& path) { return !contains(path.filename().native(), "@"); });
  return folders.empty() ? std::vector{folder} : folders;
}

void run_own_setup(const Config& config, const Row& row) {
  Process script{.arguments = {"bash", config.root / config.github.runner_setup}};
  script.environment["COMPONENT"] = row.component.name;
  script.environment["ARCH"] = row.target.arch.text();
  script.environment["PYTHON"] = row.target.python.text();
  script.environment["CUDA"] = row.target.cuda;
  script.environment["TORCH"] = row.target.torch;
  // What it starts, such as a daemon for the build, must outlive this step.
  become_process(std::move(script));
}

}  // namespace

RowJob::RowJob(const Config& config, std::string_view row, std::string_view name) try
    : config_(config), name_(name) {
  const Json job = Json::parse(row);
  const std::vector<Row> rows = select_rows(
      config, {job.at("component"), job.at("arch"), job.at("python"), job.at("cuda"), job.at("torch")});
  if (rows.empty()) {
    throw Error("{} has no row {}; check out the commit that was planned", display_path(config.file),
                job.at("id").dump());
  }
  row_ = rows.front();
  options_.revision = job.at("revision");
  options_.fingerprint = Fingerprint(job.at("fingerprint").get<std::string>());
  first_row_ = job.value("follows", "");
  if (const size_t shard = number_after("shard", name); shard > 0) {
    options_.compile.shard = Shard::parse(fmt::format("{}/{}", shard, job.at("shard_count").dump()));
  } else if (const size_t attempt = number_after("attempt", name); attempt > 0) {
    has_attempts_left_ = attempt < kMostAttempts;
  } else {
    throw UsageError("a row's job is named like shard2 or attempt1, not '{}'", name);
  }
} catch (const Json::exception& error) {
  throw UsageError("this is not one of the rows that `wheelhouse ci-rows` prints: {}", error.what());
}

std::string RowJob::cache_prefix() const { return fmt::format("objects@{}@", objects_name(row_)); }

void RowJob::prepare() const {
  prepare_runner({row_});
  set_step_output("cache", cache_prefix());
  // Shards must all start from the same objects, or they would share the files out differently.
  const std::string first = "objects@" + (first_row_.empty() ? "none" : first_row_);
  set_step_output("earlier",
                  is_shard() ? first : fmt::format("{{{0},objects@{1},shard*@{1}}}", first, row_.id()));
  if (!config_.github.runner_setup.empty()) {
    run_own_setup(config_, row_);
  }
}

void RowJob::build(Store& store) const {
  set_step_output("result", fmt::format("log@{}@{}", row_.id(), name_));
  set_step_output("folder", fs::absolute(config_.state_folder() / "logs").string());
  make_folders(kObjects);
  remove_tree(kCachedObjects);
  move_file(kObjects, kCachedObjects);
  make_folders(kObjects);
  BuildOptions options = options_;
  options.compile.cache_in = {kCachedObjects};
  std::ranges::copy(downloaded_artifacts(temporary("earlier")), std::back_inserter(options.compile.cache_in));
  options.compile.cache_out = kObjects;
  try {
    Pipeline pipeline(config_, store);
    for (const auto& [row, built] : pipeline.build({row_}, options)) {
      Built::save(temporary("built"), row, built.record, built.folder);
      set_step_output("result", fmt::format("wheels@{}@{}", row.component.name, row.id()));
      set_step_output("folder", temporary("built").string());
    }
    pipeline.finish();
  } catch (const Error& error) {
    const bool goes_on = has_attempts_left_ && dynamic_cast<const Unfinished*>(&error) != nullptr;
    hand_over_objects(goes_on);
    if (!goes_on) {
      throw;
    }
    set_step_output("unfinished", "true");
    note("{}: the next job goes on from here", row_.label());
    return;
  }
  hand_over_objects(false);
}

void RowJob::hand_over_objects(bool goes_on) const {
  if (fs::is_empty(kObjects)) {
    return;
  }
  set_step_output("objects", fmt::format("{}@{}", is_shard() ? name_ : "objects", row_.id()));
  // One entry for all Pythons, and none while the row goes on, as a repository's cache has only 10 GB.
  if (!is_shard() && !goes_on && first_row_.empty()) {
    set_step_output("cache", fmt::format("{}{}-{}", cache_prefix(), job_variable("GITHUB_RUN_ID"),
                                         job_variable("GITHUB_RUN_ATTEMPT")));
  }
}

}  // namespace wheelhouse
