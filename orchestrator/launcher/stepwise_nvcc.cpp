#include "launcher/stepwise_nvcc.hpp"

#include <algorithm>

#include "launcher/journal.hpp"
#include "launcher/step_cache.hpp"
#include "launcher/target_choice.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// What `nvcc --dryrun` prints: the variables that its profile sets, and then its commands.
struct DryRun {
  Environment variables;
  std::vector<std::string> commands;

  static std::optional<DryRun> of(std::vector<std::string> arguments) {
    arguments.emplace_back("--dryrun");
    const CapturedOutput output = capture_output({arguments});
    DryRun run;
    for (const std::string& line : split(output.err, '\n')) {
      const std::string_view text = line.starts_with("#$ ") ? std::string_view(line).substr(3) : "";
      if (const auto [name, value] = split_once(text, "="); name != text && is_made_of(name, "_")) {
        run.variables[std::string(name)] = value;
      } else if (!text.empty()) {
        run.commands.emplace_back(text);
      }
    }
    return output.exit.succeeded() ? std::optional(run) : std::nullopt;
  }

  std::string macro(std::string_view name) const {
    const std::string all = join(commands, " ");
    return std::string(split_once(split_once(all, fmt::format("-D{}=", name)).second, " ").first);
  }
};

bool is_understood(const std::string& command) {
  const std::vector<std::string> words = split_words(command, " \"");
  const std::string tool = fs::path(words.at(0)).filename();
  if (tool == "cicc") {
    // In turn: code that is linked later, the source's text in the output, and a file for the host's pass.
    return !has_any(words, {"--device-c", "-lto", "-olto", "-g", "-show-src", "--gen_module_id_file"});
  }
  const bool is_host_compiler = has_any(words, {"-E", "-c"}) && has_any(words, {"-x"});
  return is_host_compiler || is_one_of(tool, {"cudafe++", "ptxas", "fatbinary", "rm", "--"});
}

/// Whoever keeps nvcc's files wants all of them, and the cache has only those that later steps read.
bool keeps_intermediate_files(const DryRun& run) {
  return std::ranges::none_of(run.commands,
                              [](const std::string& command) { return contains(command, "tmpxft_"); });
}

std::optional<StepContext> find_tools(DryRun& run) {
  if (!is_one_of(run.macro("__CUDACC_VER_MAJOR__"), {"12", "13"}) || keeps_intermediate_files(run) ||
      !std::ranges::all_of(run.commands, is_understood)) {
    return std::nullopt;
  }
  const auto cicc = find_program("cicc", run.variables["CICC_PATH"]);
  const auto ptxas = find_program("ptxas", run.variables["PATH"]);
  const fs::path libdevice = fs::path(run.variables["NVVMIR_LIBRARY_DIR"]) / "libdevice.10.bc";
  if (!cicc || !ptxas || !fs::exists(libdevice)) {
    return std::nullopt;
  }
  return StepContext{
      .cicc = *cicc, .ptxas = *ptxas, .libdevice = libdevice, .arch_list = run.macro("__CUDA_ARCH_LIST__")};
}

std::set<std::string> step_names_of(const NvccTargets& targets) {
  std::set<std::string> names;
  for (const NvccTarget& target : targets) {
    names.insert({nvcc_name({GpuCodeKind::ptx, target.source}), nvcc_name(target.code)});
  }
  return names;
}

}  // namespace

StepwiseNvcc::StepwiseNvcc(const CompileCommand& command, const LaunchSettings& settings)
    : command_(command), settings_(settings), process_{command.arguments} {
  const bool is_candidate = command.is_cuda && command.is_cacheable() && command.is_whole_program();
  std::optional<DryRun> run = is_candidate ? DryRun::of(command.arguments) : std::nullopt;
  context_ = run ? find_tools(*run) : std::nullopt;
  if (!run || !context_) {
    return;
  }
  context_->folder = folder_.emplace(settings.device_tools()).path();

  // The profile would put nvcc's own tools first, so nvcc gets the profile's variables in its place. A conda
  // toolkit's library folder would replace this program's libraries, and none of the tools needs it.
  run->variables.erase("LD_LIBRARY_PATH");
  // These are the builder's own, which nvcc has printed in quotes.
  std::erase_if(run->variables, [](const auto& variable) { return variable.first.starts_with("NVCC_"); });
  Environment& environment = process_.environment;
  for (const auto& [name, value] : run->variables) {
    environment[name] = value;
  }
  environment["CICC_PATH"] = settings.device_tools();
  environment["PATH"] = fmt::format("{}:{}", settings.device_tools().string(), environment["PATH"]);
  context_->put_into(environment);
  process_.arguments.insert(process_.arguments.end(), {"--dont-use-profile", "--libdevice-directory",
                                                       context_->libdevice.parent_path()});
}

std::vector<DeviceStep> StepwiseNvcc::steps() const {
  return context_ ? DeviceStep::parse_lines(Journal(context_->folder).lines(Journal::Topic::device_steps))
                  : std::vector<DeviceStep>();
}

bool StepwiseNvcc::reused_a_step() const { return std::ranges::any_of(steps(), &DeviceStep::was_cached); }

void StepwiseNvcc::finish(const std::string& name) const {
  const std::vector<DeviceStep> all = steps();
  if (all.empty()) {
    return;
  }
  const std::vector<std::string> keys = collect(all, &DeviceStep::key);
  StepCache(settings_.store).record_steps_of(name, keys);

  const auto call = changeable_call(command_);
  if (!call || settings_.gpus.empty() || settings_.enforce_arch_list) {
    return;
  }
  const auto needed = step_names_of(targets_for_list(call->targets, settings_.gpus));
  for (const DeviceStep& step : all) {
    if (!needed.contains(step.target)) {
      Journal(settings_.folder()).add(Journal::Topic::unlisted_steps, step.line());
    }
  }
}

}  // namespace wheelhouse
