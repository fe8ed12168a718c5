#include "executor/slurm/batch_script.hpp"

#include "host/machine.hpp"
#include "launcher/admission.hpp"
#include "os/quoting.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Words = std::vector<std::string>;

/// Beyond the builder's own time: the checkout before it and the audit after it.
constexpr std::chrono::minutes kTimeAroundBuilder(20);
constexpr std::chrono::minutes kCheckTime(30);
constexpr uint64_t kHostCompilerGiB = 1;
/// For the builder's own Python, which may have imported torch.
constexpr uint64_t kPythonGiB = 2;
constexpr uint64_t kCheckGiB = 4;

bool has_option(const Words& options, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(
      options, [&](const std::string& each) { return is_one_of(split_once(each, "=").first, names); });
}

/// Those that the user's own options leave open.
Words resource_options(const Words& given, const Row& row, JobKind kind) {
  const bool is_check = kind == JobKind::import_check;
  const std::optional<int> cores =
      is_check || (row.component.portable && !row.settings.max_jobs) ? 1 : row.settings.max_jobs;
  const uint64_t each = row.component.requires_cuda ? kCudaCompilerMemory >> 30 : kHostCompilerGiB;
  const bool has_cores = has_option(given, {"--cpus-per-task"});
  Words options;
  if (!has_cores && cores) {
    options.push_back(fmt::format("--cpus-per-task={}", *cores));
  } else if (!has_cores && !has_option(given, {"--exclusive", "--oversubscribe"})) {
    options.emplace_back("--exclusive");
  }
  if (!has_option(given, {"--mem", "--mem-per-cpu", "--mem-per-gpu"})) {
    if (cores) {
      options.push_back(fmt::format("--mem={}G", is_check ? kCheckGiB : *cores * each + kPythonGiB));
    } else {
      // Zero is all of the node's.
      options.push_back(has_cores ? fmt::format("--mem-per-cpu={}G", each) : "--mem=0");
    }
  }
  if (!has_option(given, {"--time"})) {
    const auto time =
        is_check ? kCheckTime
                 : std::chrono::ceil<std::chrono::minutes>(row.settings.build_timeout) + kTimeAroundBuilder;
    options.push_back(fmt::format("--time={}", time.count()));
  }
  return options;
}

std::string partition_of(const SlurmSettings& settings, const Row& row) {
  const auto found = settings.partition_by_arch.find(row.component.portable ? host_arch() : row.target.arch);
  return found == settings.partition_by_arch.end() ? settings.partition : found->second;
}

/// sbatch splits such a line as a shell would, but expands nothing.
std::string directive(const std::string& option) {
  const auto [name, value] = split_once(option, "=");
  if (is_made_of(value, "%+,-./:=@_")) {
    return fmt::format("#SBATCH {}\n", option);
  }
  return fmt::format("#SBATCH {}=\"{}\"\n", name,
                     replace_all(replace_all(value, "\\", "\\\\"), "\"", "\\\""));
}

}  // namespace

std::string batch_script(const SlurmSettings& settings, const Row& row, JobKind kind, const JobFolder& folder,
                         const FetchingMachine& machine) {
  const std::string path = folder.path();
  if (path.find_first_of("\\\n\r") != std::string::npos) {
    throw Error("Slurm cannot write a log to {}, which has a backslash or a line break; move the repository",
                path);
  }
  Words options = {"--job-name=" + folder.name(),
                   fmt::format("--output={}/{}.log", replace_all(path, "%", "%%"),
                               kind == JobKind::shard ? "%A_%a" : "%j"),
                   "--chdir=/",
                   "--open-mode=append",
                   "--kill-on-invalid-dep=yes",
                   "--nodes=1",
                   "--ntasks=1"};
  if (!has_option(settings.options, {"--requeue", "--no-requeue"})) {
    options.emplace_back("--requeue");
  }
  if (kind == JobKind::shard) {
    options.push_back(fmt::format("--array=1-{}", row.settings.shards));
  }
  std::ranges::move(resource_options(settings.options, row, kind), std::back_inserter(options));
  if (!settings.account.empty()) {
    options.push_back("--account=" + settings.account);
  }
  if (const std::string partition = partition_of(settings, row); !partition.empty()) {
    options.push_back("--partition=" + partition);
  }
  std::ranges::copy(settings.options, std::back_inserter(options));
  return fmt::format("#!/bin/sh\n{}export WHEELHOUSE_CACHE_DIR={}\nexec {} slurm-job {}\n",
                     join(collect(options, directive), ""), shell_word(machine.cache.native()),
                     shell_word(machine.program.native()), shell_word(path));
}

}  // namespace wheelhouse
