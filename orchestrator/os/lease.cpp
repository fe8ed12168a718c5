#include "os/lease.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <random>

#include "os/console.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/interrupt.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::string_view kSuffix = ".lease";
constexpr int kRenewalsPerTerm = 12;
constexpr int kPollMilliseconds = 100;

/// What statfs calls NFS, Lustre, GPFS, BeeGFS, CephFS, PanFS and WekaFS.
constexpr std::array<uint32_t, 7> kSharedTypes = {0x6969,     0x0BD00BD0, 0x47504653, 0x19830326,
                                                  0x00C36400, 0xAAD7AAEA, 0x18031977};

std::chrono::milliseconds term() {
  const auto seconds = parse_unsigned(environment_variable("WHEELHOUSE_LEASE_SECONDS").value_or("60"));
  if (!seconds || *seconds < 1 || *seconds > 86400) {
    throw Error("WHEELHOUSE_LEASE_SECONDS is no number from 1 to 86400; correct it, or unset it");
  }
  return std::chrono::seconds(*seconds);
}

std::string new_holder_name() {
  utsname names{};
  uname(&names);
  std::random_device random;
  return fmt::format("{}.{}.{:08x}{:08x}", replace_all(names.nodename, "/", "_"), getpid(), random(),
                     random());
}

/// The holder's file and what it says. Empty if there is none. Opening each makes NFS ask its server.
std::pair<fs::path, std::string> read_holder(const fs::path& folder) {
  try {
    const std::vector<fs::path> files = list_folder(folder);
    return files.empty() ? std::pair<fs::path, std::string>()
                         : std::pair(files.front(), read_file(files.front()));
  } catch (const std::runtime_error&) {
    return {};
  }
}

/// It is forked from a program that may have threads, so it must not allocate.
[[noreturn]] void run_keeper(int lifeline, const char* file, const char* folder, int interval) {
  setsid();
  // Slurm signals every process of a job, and the holder may go on working for a while.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    std::signal(signal, SIG_IGN);
  }
  close_descriptors_but(lifeline);
  pollfd holder{lifeline, POLLIN, 0};
  for (uint64_t beat = 1; poll(&holder, 1, interval) <= 0; ++beat) {
    // Closing is what sends it to an NFS server.
    const int number = open(file, O_WRONLY);
    [[maybe_unused]] const ssize_t written = write(number, &beat, sizeof beat);
    close(number);
  }
  unlink(file);
  rmdir(folder);
  _exit(0);
}

}  // namespace

bool is_on_shared_file_system(const fs::path& path) {
  struct statfs system{};
  return environment_variable("WHEELHOUSE_SHARED_FILES").value_or("0") != "0" ||
         (statfs(path.c_str(), &system) == 0 &&
          std::ranges::count(kSharedTypes, static_cast<uint32_t>(system.f_type)) > 0);
}

bool flock_if_supported(const Descriptor& file, int operation, const fs::path& name) {
  while (flock(file.number(), operation) != 0) {
    // Lustre without its flock option, and NFS without a lock manager.
    if (errno == ENOSYS || errno == ENOLCK || errno == EOPNOTSUPP) {
      return false;
    }
    if (errno != EINTR) {
      throw_errno("lock", name);
    }
  }
  return true;
}

bool Lease::is_lease(const fs::path& path) { return path.extension() == kSuffix; }

fs::path Lease::beside(const fs::path& lock_file) { return fs::path(lock_file).concat(kSuffix); }

Lease::Lease(const fs::path& folder, std::string_view subject)
    : folder_(fs::absolute(folder)), file_(folder_ / new_holder_name()) {
  const auto patience = term();
  std::pair<fs::path, std::string> seen;
  auto unchanged_since = Clock::now();
  for (bool has_told = false; !try_to_take(); poll(nullptr, 0, kPollMilliseconds)) {
    throw_if_interrupted();
    if (auto holder = read_holder(folder_); holder != seen) {
      seen = std::move(holder);
      unchanged_since = Clock::now();
    }
    const std::string name = seen.first.filename();
    if (!name.empty() && !std::exchange(has_told, true)) {
      note("waiting for another wheelhouse process, on {}, that is using {}", split_once(name, ".").first,
           subject);
    }
    if (Clock::now() - unchanged_since > patience) {
      // By its own name, so that of two waiters neither can remove what the other has just taken.
      if (unlink(seen.first.c_str()) != 0 && (name.empty() || errno != ENOENT)) {
        throw Error("cannot take over the abandoned lock {}; delete that folder", folder_.string());
      }
      warn("the process that was using {} has gone silent; taking over", subject);
      unchanged_since = Clock::now();
    }
  }
  start_keeper();
}

// A folder can be renamed onto another only if that is empty.
bool Lease::try_to_take() const {
  const fs::path offer = beside(folder_.parent_path() / ("." + file_.filename().string()));
  write_file(offer / file_.filename(), "");
  if (rename(offer.c_str(), folder_.c_str()) == 0) {
    return true;
  }
  const int cause = errno;
  remove_tree(offer);
  // NFS reports a failure if it had to repeat a rename that had succeeded.
  if (read_holder(folder_).first == file_) {
    return true;
  }
  if (cause != ENOTEMPTY && cause != EEXIST && cause != ESTALE) {
    errno = cause;
    throw_errno("lock", folder_);
  }
  return false;
}

void Lease::start_keeper() {
  const int interval = static_cast<int>(term().count() / kRenewalsPerTerm);
  keeper_ = fork();
  if (keeper_ < 0) {
    unlink(file_.c_str());
    throw_errno("start", "a process");
  }
  if (keeper_ == 0) {
    run_keeper(lifeline_.reader.number(), file_.c_str(), folder_.c_str(), interval);
  }
}

Lease::~Lease() {
  // Closing would not do, as a forked task may have the pipe too.
  if (write(lifeline_.writer.number(), "", 1) == 1) {
    waitpid(keeper_, nullptr, 0);
  }
}

}  // namespace wheelhouse
