#include "launcher/target_choice.hpp"

#include <algorithm>

#include "launcher/journal.hpp"
#include "launcher/stable_paths.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Topic = Journal::Topic;

std::pair<int, int> capability_of(const NvccTarget& target) {
  return {target.code.arch.major, target.code.arch.minor};
}

/// The driver loads the newest code that runs on its GPU. Where two are equally new, either may be it.
NvccTargets targets_for_gpu(NvccTargets targets, GpuCodeKind kind, const GpuArch& gpu) {
  const auto meets = [&](const NvccTarget& target) { return target.code.meets(kind, gpu); };
  if (std::ranges::none_of(targets, meets)) {
    targets.insert({gpu, {kind, gpu}});
  }
  std::erase_if(targets, [&](const NvccTarget& target) {
    const GpuCode& code = target.code;
    const bool is_specialised = kind == GpuCodeKind::cubin && code.kind == kind && code.arch.suffix != 0;
    return !meets(target) && !(is_specialised && code.runs_on(gpu));
  });
  const auto newest = capability_of(std::ranges::max(targets, {}, capability_of));
  const bool newest_will_do = std::ranges::any_of(
      targets, [&](const NvccTarget& target) { return meets(target) && capability_of(target) == newest; });
  std::erase_if(targets, [&](const NvccTarget& target) {
    return capability_of(target) != newest && (newest_will_do || !meets(target));
  });
  return targets;
}

/// Names what only `these` have.
void note_difference(const Journal& journal, Topic topic, const NvccTargets& these,
                     const NvccTargets& those) {
  std::vector<std::string> names;
  for (const NvccTarget& target : these) {
    if (!those.contains(target)) {
      names.push_back(nvcc_name(target.code));
    }
  }
  if (!names.empty()) {
    journal.add(topic, join(names, " "));
  }
}

bool variables_may_hold_targets() {
  const std::string flags = environment_variable("NVCC_PREPEND_FLAGS").value_or("") + " " +
                            environment_variable("NVCC_APPEND_FLAGS").value_or("");
  const std::vector<std::string> words = split_words("nvcc " + flags);
  const auto call = NvccCall::parse(words);
  return !call || call->other_arguments != words || !CompileCommand{.arguments = words}.is_whole_program();
}

}  // namespace

NvccTargets targets_for_list(const NvccTargets& given, const GpuList& gpus) {
  const auto is_specialised = [](const NvccTarget& target) { return target.code.arch.suffix != 0; };
  if (gpus.empty() || (!given.empty() && std::ranges::all_of(given, is_specialised))) {
    return given;
  }
  NvccTargets chosen;
  for (const GpuRequest& gpu : gpus) {
    chosen.merge(targets_for_gpu(given, GpuCodeKind::cubin, gpu.arch));
    if (gpu.with_ptx) {
      chosen.merge(targets_for_gpu(given, GpuCodeKind::ptx, gpu.arch));
    }
  }
  // nvcc refuses sm_100 beside sm_100f, which runs on the same GPUs.
  for (const NvccTarget& target : NvccTargets(chosen)) {
    if (GpuCode plain = target.code;
        plain.kind == GpuCodeKind::cubin && std::exchange(plain.arch.suffix, 0) == 'f') {
      std::erase_if(chosen, [&](const NvccTarget& other) { return other.code == plain; });
    }
  }
  return chosen;
}

NvccTargets with_shared_ptx(const NvccTargets& given, const PtxSources& ptx_from) {
  const std::set<GpuArch> sources = sources_of(given);
  NvccTargets chosen;
  for (NvccTarget target : given) {
    const auto pair = ptx_from.find(target.code.arch);
    if (pair != ptx_from.end() && target.code.kind == GpuCodeKind::cubin &&
        target.source == target.code.arch && sources.contains(pair->second) &&
        !given.contains({target.source, {GpuCodeKind::ptx, target.source}})) {
      target.source = pair->second;
    }
    chosen.insert(target);
  }
  return chosen;
}

std::optional<NvccCall> changeable_call(const CompileCommand& command) {
  if (!command.is_cuda || !command.is_whole_program() || variables_may_hold_targets()) {
    return std::nullopt;
  }
  return NvccCall::parse(command.arguments);
}

CompileCommand with_row_targets(const CompileCommand& command, const LaunchSettings& settings) {
  if (!command.is_cuda || (!settings.enforce_arch_list && settings.ptx_from.empty())) {
    return command;
  }
  const Journal journal(settings.folder());
  std::optional<NvccCall> call = changeable_call(command);
  if (!call) {
    journal.add(Topic::left_alone, source_name(command.source, settings));
    return command;
  }
  const NvccTargets given = call->targets;
  const NvccTargets listed = settings.enforce_arch_list ? targets_for_list(given, settings.gpus) : given;
  call->targets = settings.compares_ptx ? listed : with_shared_ptx(listed, settings.ptx_from);
  note_difference(journal, Topic::dropped, given, listed);
  note_difference(journal, Topic::added, listed, given);
  note_difference(journal, Topic::shared_ptx, call->targets, listed);
  return call->targets == given ? command
                                : CompileCommand::parse(call->arguments(), settings.cores).value_or(command);
}

}  // namespace wheelhouse
