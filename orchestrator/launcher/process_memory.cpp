#include "launcher/process_memory.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <map>

#include "os/files.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

struct Resident {
  uint64_t pid;
  uint64_t pages;
};

/// The fields of /proc/PID/stat that follow the program's name. None if the process has just ended.
std::vector<std::string> status_fields(const fs::path& process) {
  const Descriptor file(open((process / "stat").c_str(), O_RDONLY | O_CLOEXEC), process);
  std::array<char, 1024> buffer{};
  const ssize_t size = read(file.number(), buffer.data(), buffer.size());
  const std::string_view text(buffer.data(), size > 0 ? size : 0);
  return split_words(text.substr(text.rfind(')') + 1));
}

std::multimap<uint64_t, Resident> processes_by_parent() {
  constexpr size_t kParent = 1;
  constexpr size_t kResidentPages = 21;
  std::multimap<uint64_t, Resident> children;
  for (const fs::path& entry : list_folder("/proc")) {
    const auto pid = parse_unsigned(entry.filename().native());
    if (const auto fields = pid ? status_fields(entry) : std::vector<std::string>();
        pid && fields.size() > kResidentPages) {
      children.emplace(parse_unsigned(fields[kParent]).value_or(0),
                       Resident{*pid, parse_unsigned(fields[kResidentPages]).value_or(0)});
    }
  }
  return children;
}

}  // namespace

uint64_t memory_of_descendants() {
  auto children = processes_by_parent();
  uint64_t pages = 0;
  for (std::vector<uint64_t> parents = {static_cast<uint64_t>(getpid())}; !parents.empty();) {
    if (const auto child = children.extract(parents.back())) {
      pages += child.mapped().pages;
      parents.push_back(child.mapped().pid);
    } else {
      parents.pop_back();
    }
  }
  return pages * sysconf(_SC_PAGESIZE);
}

uint64_t peak_of_ended_descendants() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<uint64_t>(usage.ru_maxrss) * 1024;
}

uint64_t cpu_milliseconds_of_ended_descendants() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<uint64_t>((usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000 +
                               (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000);
}

}  // namespace wheelhouse
