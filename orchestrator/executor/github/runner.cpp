#include "executor/github/steps.hpp"

#include <sys/sysinfo.h>

#include <algorithm>

#include "host/machine.hpp"
#include "os/annotations.hpp"
#include "os/console.hpp"
#include "os/process.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

constexpr uint64_t kGiB = uint64_t{1} << 30;
constexpr uint64_t kWantedSwap = 16 * kGiB;

void as_root(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"sudo", "--non-interactive"});
  output_of({.arguments = std::move(arguments)});
}

uint64_t free_space(const fs::path& folder) {
  std::error_code absent;
  const fs::space_info space = fs::space(folder, absent);
  return absent ? 0 : space.available;
}

void free_disk() {
  as_root({"rm", "-rf", "/usr/share/dotnet", "/usr/share/swift", "/usr/local/lib/android",
           "/usr/local/.ghcup", "/opt/ghc", "/opt/hostedtoolcache/CodeQL"});
  note("{} GiB of disk are free", free_space("/") / kGiB);
}

// Swap that is there stays in use. The build needs the disk more, so swap takes a third of it at most.
void add_swap() {
  struct sysinfo memory = {};
  sysinfo(&memory);
  const uint64_t present = std::min<uint64_t>(uint64_t{memory.totalswap} * memory.mem_unit, kWantedSwap);
  const fs::path folder = free_space("/mnt") > free_space("/") ? "/mnt" : "/";
  const uint64_t gibibytes = std::min(kWantedSwap - present, free_space(folder) / 3) / kGiB;
  if (gibibytes > 0) {
    const std::string file = (folder / "wheelhouse.swap").string();
    as_root({"fallocate", "--length", fmt::format("{}GiB", gibibytes), file});
    as_root({"chmod", "600", file});
    as_root({"mkswap", file});
    as_root({"swapon", file});
  }
  note("added {} GiB of swap", gibibytes);
}

void require_runner_arch(const Row& row) {
  if (!row.component.portable && row.target.arch != host_arch()) {
    throw Error(
        "{0}: `uname -m` says {1} on this runner ({2}); set arch_overrides.{3}.runs_on to an {3} runner",
        row.label(), host_arch(), join(row.settings.runs_on, ", "), row.target.arch);
  }
}

}  // namespace

void prepare_runner(const std::vector<Row>& rows) {
  std::ranges::for_each(rows, require_runner_arch);
  if (!in_github_actions() || environment_variable("RUNNER_ENVIRONMENT") != "github-hosted") {
    note("this is not one of GitHub's hosted runners, so its disk and swap stay as they are");
    return;
  }
  // The build may still fit.
  for (const auto task : {free_disk, add_swap}) {
    try {
      task();
    } catch (const Error& error) {
      warn("{}; going on without that", error.what());
    }
  }
}

}  // namespace wheelhouse
