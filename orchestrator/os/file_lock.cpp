#include "os/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>

#include "os/console.hpp"
#include "os/files.hpp"
#include "os/lease.hpp"

namespace wheelhouse {

FileLock::FileLock(const fs::path& file, std::string_view subject) {
  make_folders(file.parent_path());
  descriptor_ = Descriptor::open(file, O_RDWR | O_CREAT);
  bool is_locked = flock(descriptor_.number(), LOCK_EX | LOCK_NB) == 0;
  if (!is_locked) {
    if (errno == EWOULDBLOCK) {
      note("waiting for another wheelhouse process that is using {}", subject);
    }
    is_locked = flock_if_supported(descriptor_, LOCK_EX, file);
  }
  // Even where this machine's flock reaches the server, another's may not.
  if (!is_locked || is_on_shared_file_system(file)) {
    lease_ = std::make_shared<Lease>(Lease::beside(file), subject);
  }
}

}  // namespace wheelhouse
