#include "os/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>

#include "os/console.hpp"
#include "os/files.hpp"

namespace wheelhouse {

FileLock::FileLock(const fs::path& file, std::string_view subject) {
  make_folders(file.parent_path());
  descriptor_ = Descriptor::open(file, O_RDWR | O_CREAT);
  if (flock(descriptor_.number(), LOCK_EX | LOCK_NB) == 0) {
    return;
  }
  if (errno == EWOULDBLOCK) {
    note("waiting for another wheelhouse process that is using {}", subject);
  }
  while (flock(descriptor_.number(), LOCK_EX) != 0) {
    if (errno != EINTR) {
      throw_errno("lock", file);
    }
  }
}

}  // namespace wheelhouse
