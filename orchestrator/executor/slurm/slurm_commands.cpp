#include "executor/slurm/slurm_commands.hpp"

#include <fnmatch.h>

#include "os/files.hpp"
#include "os/process.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

constexpr std::chrono::minutes kPatience(3);

/// What a job needs to choose the toolchain that was fetched for it, and what sbatch needs to find its
/// cluster. Proxies and indexes are not among them: their URLs hold passwords, and a job is offline.
constexpr std::string_view kJobVariables =
    "HOME USER LOGNAME PATH LD_LIBRARY_PATH LANG TZ XDG_*_HOME PYENV_ROOT UV_PYTHON_INSTALL_DIR CARGO_HOME "
    "RUSTUP_HOME CUDA_HOME CUDA_PATH CCACHE_MAXSIZE CCACHE_RECACHE WHEELHOUSE_CUDA WHEELHOUSE_KEEP_ENV "
    "WHEELHOUSE_WORK_DIR WHEELHOUSE_SHARED_FILES WHEELHOUSE_LEASE_SECONDS SLURM_CONF SLURM_CONF_SERVER";

/// These win over a script's options, so they count only where the script has none.
constexpr std::string_view kDefaults = "account partition qos reservation";

Environment job_environment(const std::string& script) {
  std::vector<std::string> patterns = split_words(
      fmt::format("{} {}", kJobVariables, environment_variable("WHEELHOUSE_KEEP_ENV").value_or("")), " ,");
  const std::vector<std::string> defaults = split_words(kDefaults);
  Environment environment = current_environment();
  std::erase_if(environment, [&](const auto& variable) {
    const std::string& name = variable.first;
    if (name.starts_with("SBATCH_")) {
      const std::string option = to_lower(split_once(name, "_").second);
      return std::ranges::count(defaults, option) == 0 ||
             contains(script, fmt::format("#SBATCH --{}=", option));
    }
    return std::ranges::none_of(
        patterns, [&](const std::string& each) { return fnmatch(each.c_str(), name.c_str(), 0) == 0; });
  });
  return environment;
}

/// Without the variables by which users narrow or reformat what these programs see.
Process slurm_process(std::vector<std::string> arguments) {
  Process process{.arguments = std::move(arguments), .timeout = kPatience};
  std::erase_if(process.environment, [](const auto& variable) {
    return is_one_of(split_once(variable.first, "_").first, {"SQUEUE", "SCANCEL", "SACCT"}) ||
           variable.first == "SLURM_CLUSTERS";
  });
  return process;
}

}  // namespace

bool QueueEntry::has_ended() const {
  return is_one_of(state, {"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL",
                           "OUT_OF_MEMORY", "PREEMPTED", "REVOKED", "TIMEOUT"});
}

void require_slurm() {
  for (const char* name : {"sbatch", "squeue", "scancel"}) {
    if (!find_program(name)) {
      throw Error("--on slurm needs {}, which is not on PATH; run this on a login node of the cluster", name);
    }
  }
}

std::vector<QueueEntry> read_queue() {
  const Process squeue = slurm_process(
      {"squeue", "--me", "--all", "--array", "--states=all", "--noheader", "--format=%F|%T|%j|%r"});
  std::vector<QueueEntry> entries;
  for (const std::string& line : split(output_of(squeue), '\n')) {
    if (const auto fields = split(line, '|'); fields.size() == 4 && parse_unsigned(fields[0])) {
      entries.push_back({.id = fields[0], .state = fields[1], .reason = fields[3], .name = fields[2]});
    }
  }
  return entries;
}

bool SubmissionRefused::is_for_now() const {
  return contains(what(), "SubmitJob") || contains(what(), "Job dependency problem");
}

std::string submit_script(const fs::path& script, const std::string& dependency) {
  // With a list in --export, Slurm would load the user's login environment on the node.
  Process sbatch{.arguments = {"sbatch", "--parsable", "--export=ALL"},
                 .environment = job_environment(read_file(script)),
                 .timeout = kPatience};
  if (!dependency.empty()) {
    sbatch.arguments.push_back("--dependency=" + dependency);
  }
  sbatch.arguments.push_back(script);
  const CapturedOutput output = capture_output(sbatch);
  // A site's wrapper may print more before it.
  const std::vector<std::string> words = split_words(output.out);
  std::string id(words.empty() ? "" : split_once(words.back(), ";").first);
  if (!output.exit.succeeded() || !parse_unsigned(id)) {
    throw SubmissionRefused(
        "{}", output.exit.timed_out ? "sbatch did not answer" : indented(output.err + output.out));
  }
  return id;
}

void cancel_jobs(const std::vector<std::string>& ids) {
  if (!ids.empty()) {
    Process scancel = slurm_process({"scancel", "--quiet"});
    std::ranges::copy(ids, std::back_inserter(scancel.arguments));
    output_of(scancel);
  }
}

std::optional<std::string> state_in_accounting(const std::string& id) {
  if (!find_program("sacct")) {
    return std::nullopt;
  }
  const CapturedOutput output = capture_output(slurm_process(
      {"sacct", "--noheader", "--parsable2", "--allocations", "--format=State", "--jobs=" + id}));
  // "CANCELLED by 1000". The database may lag, and still call the job running.
  const std::vector<std::string> words = split_words(output.out);
  return output.exit.succeeded() && !words.empty() && QueueEntry{.state = words.front()}.has_ended()
             ? std::optional(words.front())
             : std::nullopt;
}

}  // namespace wheelhouse
