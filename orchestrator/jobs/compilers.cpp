#include "jobs/compilers.hpp"

#include "host/cache.hpp"
#include "host/machine.hpp"
#include "launcher/admission.hpp"
#include "launcher/ccache.hpp"
#include "launcher/step_cache.hpp"
#include "launcher/transfer.hpp"
#include "os/files.hpp"

namespace wheelhouse {
namespace {

/// Python's version is left out: a file that includes Python's headers differs by them.
std::string compiler_versions(const Row& row, const Toolchain& toolchain) {
  std::string text = row.target.cxx11_abi_text();
  for (const char* tool : {"torch", "nvcc", "cxx"}) {
    const auto version = toolchain.versions.find(tool);
    text += "; " + (version == toolchain.versions.end() ? "" : version->second);
  }
  return row.component.requires_cuda ? text + "; " + row.target.cuda : text;
}

/// The file system's own clock, which lags behind the system's.
fs::file_time_type file_time_now(const fs::path& folder) {
  write_file(folder / "clock", "now");
  return fs::last_write_time(folder / "clock");
}

}  // namespace

Compilers::Compilers(const Row& row, const Toolchain& toolchain, CompileOptions options)
    : options_(std::move(options)),
      settings_{.work = toolchain.work_folder,
                .cache = fs::absolute(user_cache_folder()),
                .store = fs::absolute(user_cache_folder()) / "compiled" / row.component.name,
                .shared_packages = toolchain.shared_packages,
                .own_packages = toolchain.own_packages,
                .toolchain = compiler_versions(row, toolchain),
                .cores = available_resources().cores,
                .memory = row.settings.max_jobs ? 0 : memory_budget(),
                .shard = options_.shard,
                .gpus = row.settings.gpu_archs,
                .enforce_arch_list = row.settings.enforce_arch_list,
                .ptx_from = row.settings.ptx_from,
                .compares_ptx = options_.compares_ptx} {}

void Compilers::attach(Environment& environment) {
  settings_.reuses_steps = !environment.contains("CCACHE_RECACHE") && !environment.contains("CCACHE_DISABLE");
  // The launchers come and go, so the build holds these for them.
  use_cache_entry(settings_.store);
  use_cache_entry(ccache_folder());
  settings_.install(environment);
  before_import_ = file_time_now(settings_.folder());
  for (const fs::path folder : options_.cache_in) {
    copy_compiled(folder / settings_.store.filename(), settings_.store);
  }
  after_import_ = file_time_now(settings_.folder());
  // What was imported in the clock's last tick must not pass for used.
  for (const auto imported = after_import_; !options_.cache_in.empty() && after_import_ == imported;) {
    after_import_ = file_time_now(settings_.folder());
  }
}

CompileReport Compilers::finish(bool succeeded) const {
  CompileReport report = CompileReport::read(Journal(settings_.folder()));
  if (succeeded && !settings_.shard.is_partial()) {
    CompileHistory(settings_.store).record_whole_build(report.divisible);
  }
  if (!options_.cache_out.empty()) {
    export_cache(succeeded);
  }
  StepCache(settings_.store).trim();
  return report;
}

void Compilers::export_cache(bool succeeded) const {
  const fs::path out = options_.cache_out / settings_.store.filename();
  if (settings_.shard.is_partial()) {
    // Its own share only, so that no shard's folder holds an older copy of what another has changed.
    copy_compiled(settings_.store, out, after_import_);
    return;
  }
  // A build that stopped early may not have come to all that it was given.
  copy_compiled(settings_.store, out, succeeded ? after_import_ : before_import_);
  copy_compiled(CompileHistory(settings_.store).folder(), CompileHistory(out).folder());
}

}  // namespace wheelhouse
