#include "host/machine.hpp"

#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "os/files.hpp"
#include "os/text.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

std::vector<std::string> words_of(const fs::path& file) {
  return split_words(read_file_if_present(file).value_or(""));
}

/// Nothing for "max" or "-1", which is how a cgroup says that it has no limit.
std::optional<uint64_t> number_at(const std::vector<std::string>& words, size_t index) {
  return index < words.size() ? parse_unsigned(words[index]) : std::nullopt;
}

uint64_t number_after(const fs::path& file, std::string_view key) {
  const auto words = words_of(file);
  return number_at(words, std::ranges::find(words, key) - words.begin() + 1).value_or(0);
}

void apply_cpu_quota(std::optional<uint64_t> quota, std::optional<uint64_t> period, Resources& resources) {
  if (quota && period > 0U) {
    resources.cores = std::min(resources.cores, static_cast<int>((*quota + *period - 1) / *period));
  }
}

void apply_limits(const fs::path& cgroup, Resources& resources) {
  const auto cpu = words_of(cgroup / "cpu.max");
  apply_cpu_quota(number_at(cpu, 0), number_at(cpu, 1), resources);
  if (const auto limit = number_at(words_of(cgroup / "memory.max"), 0)) {
    // The rest of a cgroup's usage is mostly page cache, which the kernel gives back.
    const uint64_t used = std::min(*limit, number_after(cgroup / "memory.stat", "anon"));
    resources.free_memory = std::min(resources.free_memory, *limit - used);
  }
}

void apply_v1_cpu_limit(const fs::path& cgroup, Resources& resources) {
  apply_cpu_quota(number_at(words_of(cgroup / "cpu.cfs_quota_us"), 0),
                  number_at(words_of(cgroup / "cpu.cfs_period_us"), 0), resources);
}

/// In cgroup v1 one file has the tightest limit of a group and all those above it.
void apply_v1_memory_limit(const fs::path& cgroup, Resources& resources) {
  if (const uint64_t limit = number_after(cgroup / "memory.stat", "hierarchical_memory_limit")) {
    const uint64_t used = std::min(limit, number_after(cgroup / "memory.stat", "total_rss"));
    resources.free_memory = std::min(resources.free_memory, limit - used);
  }
}

}  // namespace

CpuArch host_arch() {
  utsname names{};
  uname(&names);
  return CpuArch(names.machine);
}

std::string host_glibc() {
  std::array<char, 64> name{};
  confstr(_CS_GNU_LIBC_VERSION, name.data(), name.size());
  return std::string(split_once(name.data(), " ").second);
}

std::string glibc_to_build_for(const std::string& glibc) { return is_newer("2.28", glibc) ? "2.17" : "2.28"; }

int x86_level(const fs::path& root) {
  // What each level adds, by the kernel's names.
  constexpr std::array kLevels = {"sse2", "cx16 lahf_lm popcnt sse4_1 sse4_2 ssse3",
                                  "abm avx avx2 bmi1 bmi2 f16c fma movbe xsave",
                                  "avx512bw avx512cd avx512dq avx512f avx512vl"};
  const std::string info = read_file_if_present(root / "proc/cpuinfo").value_or("");
  const std::vector<std::string> flags =
      split_words(split_once(split_once(info, "flags").second, "\n").first);
  const auto is_reached = [&](const char* level) {
    return std::ranges::all_of(split_words(level), [&](const auto& flag) { return has_any(flags, {flag}); });
  };
  return static_cast<int>(std::ranges::find_if_not(kLevels, is_reached) - kLevels.begin());
}

Resources available_resources(const fs::path& root) {
  cpu_set_t allowed{};
  Resources resources{
      .cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1,
      .free_memory = number_after(root / "proc/meminfo", "MemAvailable:") * 1024,
  };
  fs::path cgroup = root / "sys/fs/cgroup";
  apply_limits(cgroup, resources);
  for (const std::string& line : words_of(root / "proc/self/cgroup")) {
    if (line.starts_with("0::")) {
      for (const std::string& name : split_words(line.substr(3), "/")) {
        apply_limits(cgroup /= name, resources);
      }
    } else if (contains(line, ":memory:/")) {
      // A container sees its own group at the top.
      const fs::path top = root / "sys/fs/cgroup/memory";
      apply_v1_memory_limit(top, resources);
      apply_v1_memory_limit(top / split_once(line, ":memory:/").second, resources);
    } else if (const auto fields = split(line, ':');
               fields.size() > 2 && contains(fmt::format(",{},", fields[1]), ",cpu,")) {
      fs::path group = root / "sys/fs/cgroup/cpu";
      apply_v1_cpu_limit(group, resources);
      for (const std::string& name : split_words(fields[2], "/")) {
        apply_v1_cpu_limit(group /= name, resources);
      }
    }
  }
  return resources;
}

}  // namespace wheelhouse
