#include "launcher/launcher.hpp"

#include <unistd.h>

#include <cstdlib>

#include "launcher/ccache.hpp"
#include "launcher/device_step.hpp"
#include "launcher/journal.hpp"
#include "launcher/stable_paths.hpp"
#include "launcher/step_cache.hpp"
#include "launcher/target_choice.hpp"
#include "os/files.hpp"
#include "os/interrupt.hpp"
#include "os/process.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// From here on `c++` must be the real one, for us and for nvcc.
void step_behind_shims(std::string& compiler, const LaunchSettings& settings) {
  std::vector<std::string> folders = split(environment_variable("PATH").value_or("/usr/bin:/bin"), ':');
  std::erase(folders, settings.shims().native());
  setenv("PATH", join(folders, ":").c_str(), 1);
  setenv("WHEELHOUSE_CACHE_DIR", settings.cache.c_str(), 1);
  if (path_inside(compiler, settings.shims())) {
    compiler = fs::path(compiler).filename();
  }
}

/// A builder's own ccache or sccache would keep whatever we gave it.
bool is_called_by_a_cache() {
  return contains(read_file_if_present(fmt::format("/proc/{}/comm", getppid())).value_or(""), "ccache");
}

/// Other C++ may be a tool that the build goes on to run. An object outside the row's folder could outlive
/// the shard.
bool is_divisible(const CompileCommand& command, const LaunchSettings& settings) {
  return (command.is_cuda || command.is_for_torch_extension()) && command.is_cacheable() &&
         path_inside(fs::weakly_canonical(fs::absolute(command.object)), settings.work) &&
         !is_called_by_a_cache();
}

/// An empty object, so that the build system goes on to the files that are ours.
void write_stand_in(const CompileCommand& command) {
  output_of({{"c++", "-x", "c++", "-c", "/dev/null", "-o", command.object}});
  if (!command.dependency_file.empty()) {
    write_file(command.dependency_file, replace_all(command.object.native(), " ", "\\ ") + ":\n");
  }
}

int launch(const CompileCommand& asked, const LaunchSettings& settings) {
  const CompileCommand given = with_row_targets(asked, settings);
  if (is_divisible(given, settings)) {
    const Journal journal(settings.folder());
    const std::string name = source_name(given.source, settings);
    journal.add(Journal::Topic::divisible, name);
    if (settings.shard.is_partial() &&
        !settings.shard.owns(name, given.source, CompileHistory(settings.store).last_whole_build())) {
      journal.add(Journal::Topic::stood_in, name);
      write_stand_in(given);
      return 0;
    }
  }
  const CompileCommand command = with_stable_paths(given, settings);
  // A comparison needs the PTX, which a finished object lacks.
  const bool asks_ccache = command.is_cacheable() && !(command.is_cuda && settings.compares_ptx);
  if (const auto cached = asks_ccache ? through_ccache(command, settings) : std::nullopt) {
    if (command.is_cuda) {
      StepCache(settings.store).renew_steps_of(source_name(command.source, settings));
    }
    become_process(*cached);
  }
  return compile_when_admitted(command, settings);
}

}  // namespace

std::optional<int> run_as_launcher(const std::vector<std::string>& arguments) {
  if (arguments.size() < 3 || !is_one_of(arguments[0], {kLaunchCommand, kAdmitCommand, kDeviceStepCommand})) {
    return std::nullopt;
  }
  const LaunchSettings settings = LaunchSettings::load(arguments[1]);
  std::vector<std::string> call(arguments.begin() + 2, arguments.end());
  try {
    if (arguments[0] == kDeviceStepCommand) {
      return run_device_step(call, settings);
    }
    step_behind_shims(call.front(), settings);
    if (const std::string flag = native_cpu_flag(call); !flag.empty()) {
      Journal(settings.folder()).add(Journal::Topic::native_cpu, flag);
    }
    const auto command = CompileCommand::parse(call, settings.cores);
    if (!command) {
      become_process({call});
    }
    return arguments[0] == kLaunchCommand ? launch(*command, settings)
                                          : compile_when_admitted(*command, settings);
  } catch (const Interrupted& interruption) {
    // The build says so once, for all its compilers.
    interruption.end_process();
  }
}

}  // namespace wheelhouse
