#include "launcher/device_step.hpp"

#include <malloc.h>

#include <cstdio>

#include "launcher/journal.hpp"
#include "launcher/process_memory.hpp"
#include "launcher/step_cache.hpp"
#include "launcher/step_call.hpp"
#include "os/atomic_file.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

constexpr const char* kContextVariable = "WHEELHOUSE_DEVICE_STEP";

/// An entry has the tool's stdout and stderr, and then its output files.
constexpr size_t kFirstFile = 2;

/// The tools are large, so a build hashes each once.
std::string digest_of_tool(const fs::path& tool, const LaunchSettings& settings) {
  const fs::path memo = settings.device_tools() / sha256_of(tool.native());
  if (!fs::exists(memo)) {
    write_file_atomically(memo, sha256_of_file(tool));
  }
  return read_file(memo);
}

void print_output(const std::string& out, const std::string& err) {
  fmt::print(stdout, "{}", out);
  fmt::print(stderr, "{}", err);
}

class CachedStep {
 public:
  CachedStep(const StepCall& call, const std::string& tools, const LaunchSettings& settings)
      : call_(call),
        cache_(settings.store),
        key_(sha256_of(tools + call.digest)),
        key_with_names_(sha256_of(key_ + call.symbols)) {}

  /// The key under which it was found, if it was.
  std::optional<std::string> replay() const {
    for (const std::string& key : {key_, key_with_names_}) {
      if (const auto entry = cache_.find(key); entry && entry->size() == kFirstFile + call_.outputs.size()) {
        for (size_t i = 0; i < call_.outputs.size(); ++i) {
          write_file(call_.outputs[i], call_.names.put_in((*entry)[kFirstFile + i]));
        }
        print_output(call_.names.put_in((*entry)[0]), call_.names.put_in((*entry)[1]));
        return key;
      }
    }
    return std::nullopt;
  }

  /// Returns the key.
  std::string store(const CapturedOutput& output) const {
    StepCache::Entry entry = {output.out, output.err};
    for (const fs::path& file : call_.outputs) {
      entry.push_back(read_file(file));
    }
    const std::string& key = call_.names.are_data_in(entry[kFirstFile]) ? key_with_names_ : key_;
    for (std::string& part : entry) {
      part = call_.names.taken_out(std::move(part));
    }
    cache_.add(key, entry);
    return key;
  }

 private:
  const StepCall& call_;
  StepCache cache_;
  std::string key_;
  /// For an output that holds only for these very names.
  std::string key_with_names_;
};

}  // namespace

std::string DeviceStep::line() const {
  return fmt::format("{} {} {} {}", target, key, was_cached, cpu_milliseconds);
}

std::vector<DeviceStep> DeviceStep::parse_lines(const std::vector<std::string>& lines) {
  std::vector<DeviceStep> steps;
  for (const std::string& line : lines) {
    if (const auto words = split_words(line); words.size() == 4) {
      steps.push_back({words[0], words[1], words[2] == "true", parse_unsigned(words[3]).value_or(0)});
    }
  }
  return steps;
}

StepContext StepContext::from_environment() {
  const auto lines = split(environment_variable(kContextVariable).value_or(""), '\n');
  return {lines.at(0), lines.at(1), lines.at(2), lines.at(3), lines.at(4)};
}

void StepContext::put_into(Environment& environment) const {
  environment[kContextVariable] = join({folder, cicc, ptxas, libdevice, arch_list}, "\n");
}

int run_device_step(const std::vector<std::string>& arguments, const LaunchSettings& settings) {
  const StepContext context = StepContext::from_environment();
  Process real{arguments};
  real.arguments.front() = arguments.front() == "cicc" ? context.cicc : context.ptxas;
  const std::optional<StepCall> call = StepCall::parse(arguments, context.arch_list);
  if (!call) {
    become_process(real);
  }
  const CachedStep cached(
      *call, digest_of_tool(real.arguments.front(), settings) + digest_of_tool(context.libdevice, settings),
      settings);
  DeviceStep step{.target = call->target};
  if (const auto key = settings.reuses_steps ? cached.replay() : std::nullopt) {
    step.key = *key;
    step.was_cached = true;
  } else {
    // The input's text would otherwise stay in memory for as long as the tool runs.
    malloc_trim(0);
    const CapturedOutput output = capture_output(real);
    print_output(output.out, output.err);
    if (!output.exit.succeeded()) {
      return output.exit.status;
    }
    step.key = cached.store(output);
    step.cpu_milliseconds = cpu_milliseconds_of_ended_descendants();
  }
  for (const fs::path& folder : {context.folder, settings.folder()}) {
    Journal(folder).add(Journal::Topic::device_steps, step.line());
  }
  if (settings.compares_ptx && !step.is_front_end()) {
    fs::copy_file(call->outputs.front(), context.output_for(call->target),
                  fs::copy_options::overwrite_existing);
  }
  return 0;
}

}  // namespace wheelhouse
