#include "os/atomic_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>

#include "os/files.hpp"

namespace wheelhouse {
namespace {

constexpr std::string_view kPartialPrefix = ".wheelhouse-partial-";

}  // namespace

AtomicFile::AtomicFile(fs::path destination) : destination_(std::move(destination)) {
  const fs::path folder = fs::absolute(destination_).parent_path();
  make_folders(folder);
  std::random_device random;
  partial_ = folder / fmt::format("{}{:08x}{:08x}", kPartialPrefix, random(), random());
  const int number = open(partial_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (number < 0) {
    throw_errno("write", destination_);
  }
  descriptor_ = Descriptor(number, destination_);
}

AtomicFile::~AtomicFile() { unlink(partial_.c_str()); }

void AtomicFile::commit() {
  descriptor_.sync();
  move_file(partial_, destination_);
  sync_folder();
}

bool AtomicFile::commit_if_absent() {
  descriptor_.sync();
  int status = renameat2(AT_FDCWD, partial_.c_str(), AT_FDCWD, destination_.c_str(), RENAME_NOREPLACE);
  if (status != 0 && (errno == EINVAL || errno == ENOSYS)) {
    // NFS has no such rename, but its link is as exclusive.
    status = link(partial_.c_str(), destination_.c_str());
  }
  if (status != 0 && errno == EEXIST) {
    return false;
  }
  if (status != 0) {
    throw_errno("write", destination_);
  }
  sync_folder();
  return true;
}

bool AtomicFile::is_partial(const fs::path& path) {
  return path.filename().native().starts_with(kPartialPrefix);
}

// Without this a power cut could keep a later file, such as a record, and lose this one.
void AtomicFile::sync_folder() const { Descriptor::open(partial_.parent_path(), O_RDONLY).sync(); }

void write_file_atomically(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace wheelhouse
