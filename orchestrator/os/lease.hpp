#pragma once

#include <sys/types.h>

#include <string_view>

#include "os/process_tree.hpp"

namespace wheelhouse {

/// Whether other machines may use `path` too, and so `flock` proves nothing: NFS and Lustre can be mounted
/// with locks that are local to each client, or with none. WHEELHOUSE_SHARED_FILES=1 says so of every path.
bool is_on_shared_file_system(const fs::path& path);

/// Waits for `flock`. False if the file system has no such locks; any other failure is an Error about `name`.
bool flock_if_supported(const Descriptor& file, int operation, const fs::path& name);

/// A lock between machines that asks of the file system only an atomic rename and close-to-open consistency.
/// It is a folder with one file, which a helper process rewrites while this process lives. A waiter removes a
/// file that has not changed for a minute by its own clock, so no two clocks are ever compared.
class Lease {
 public:
  /// If it has to wait, it says that another process is using `subject`.
  Lease(const fs::path& folder, std::string_view subject);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  /// Whether this is the name of a lease's folder, or of one that is about to become it.
  static bool is_lease(const fs::path& path);
  static fs::path beside(const fs::path& lock_file);

 private:
  bool try_to_take() const;
  void start_keeper();

  fs::path folder_;
  /// In `folder_`, under a name that no other holder ever has.
  fs::path file_;
  Pipe lifeline_;
  pid_t keeper_ = 0;
};

}  // namespace wheelhouse
