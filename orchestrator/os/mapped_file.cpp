#include "os/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "os/environment.hpp"

namespace wheelhouse {

MappedFile::MappedFile(const Descriptor& file) {
  struct stat status{};
  if (fstat(file.number(), &status) != 0) {
    throw_errno("examine", "an open file");
  }
  if (status.st_size == 0) {
    return;
  }
  size_ = static_cast<size_t>(status.st_size);
  void* start = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (start == MAP_FAILED) {
    throw_errno("map", "a file into memory");
  }
  start_.reset(static_cast<char*>(start), [size = size_](char* mapped) { munmap(mapped, size); });
}

Descriptor open_nameless_file(const fs::path& chosen_folder) {
  const fs::path folder =
      chosen_folder.empty() ? environment_variable("TMPDIR").value_or("/tmp") : chosen_folder.native();
  int number = open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (number < 0) {
    // Some network file systems lack O_TMPFILE.
    std::string name = folder / "wheelhouse-XXXXXX";
    number = mkostemp(name.data(), O_CLOEXEC);
    if (number < 0) {
      throw_errno(chosen_folder.empty() ? "make a temporary file (see TMPDIR) in" : "write in", folder);
    }
    unlink(name.c_str());
  }
  return {number, "a temporary file in " + folder.string()};
}

}  // namespace wheelhouse
